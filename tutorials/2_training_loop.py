# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # A training loop
#
# `grilly_nn` has the names of both `torch` and `torch.nn`. We teach a small network to read
# scikit-learn's 8 by 8 digits, with a loop that never waits for the GPU.

# %%
import matplotlib.pyplot as plt
from sklearn.datasets import load_digits

import grilly
import grilly_nn as nn
import grilly_nn.functional as F

nn.manual_seed(0)
digits = load_digits()
images = nn.tensor(digits.data / 16, dtype=nn.float32)
labels = nn.tensor(digits.target)
train_set = nn.TensorDataset(images[:1280], labels[:1280])
test_images, test_labels = images[1280:], labels[1280:]

# %% [markdown]
# There is no `.to(device)`: new tensors are on the GPU if there is one. The loader shuffles and
# batches a `TensorDataset` there too.

# %%
loader = nn.DataLoader(train_set, batch_size=128, shuffle=True)
model = nn.Sequential(nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 10))
optimizer = nn.optim.AdamW(model.parameters(), lr=0.03)

# %% [markdown]
# ## One step
#
# The step is PyTorch's. `@grilly.jit` is optional: it records the kernels that the step launches,
# and later calls with the same shapes replay them without running its Python. So the step must
# not read a tensor, as `loss.item()` would. It returns the loss instead.


# %%
@grilly.jit
def step(x, y):
    optimizer.zero_grad()
    loss = F.cross_entropy(model(x), y)
    loss.backward()
    optimizer.step()
    return loss.detach()


losses = [step(x, y) for epoch in range(5) for x, y in loader]
losses = nn.stack(losses).numpy()  # the first wait
print(f"{len(losses)} steps")

plt.semilogy(losses)
plt.xlabel("step")
plt.ylabel("cross-entropy of the batch")
plt.show()

# %% [markdown]
# The loss starts near ln 10 = 2.3, which is guessing, and falls below a tenth of that. On a GPU
# nearly all the steps were replays; on `cpu`, `jit` simply calls the function.
#
# ## Digits that it has not seen

# %%
model.eval()
with nn.no_grad():
    guesses = model(test_images).argmax(1)
accuracy = (guesses == test_labels).float().mean().item()
print(f"test accuracy: {accuracy:.1%}")

guessed, truth = guesses.numpy(), digits.target[1280:]
figure, panels = plt.subplots(1, 8, figsize=(9, 1.6), layout="constrained")
for panel, mistake in zip(panels, (guessed != truth).nonzero()[0], strict=False):
    panel.imshow(digits.images[1280 + mistake], cmap="gray_r")
    panel.set(title=f"{truth[mistake]} read as {guessed[mistake]}", xticks=[], yticks=[])
plt.show()

# %% [markdown]
# About nine in ten are right; above are the first mistakes.
#
# Next: [training](../docs/training.md) has schedules, mixed precision and what a replay follows,
# and [checkpoints](../docs/checkpoints.md) has `save` and `load`.
