"""Entropies, divergences, losses and power transforms."""

from grilly.array.special._calling import binary, unary

xlogy = binary("xlogy", "`x1 * log(x2)`, or zero where `x1` is zero and `x2` is not NaN.")
xlog1py = binary("xlog1py", "`x1 * log1p(x2)`, or zero where `x1` is zero and `x2` is not NaN.")
entr = unary("entr", "`-x * log(x)`; zero at zero, and `-inf` below.")
rel_entr = binary(
    "rel_entr", "`x1 * log(x1 / x2)`; zero where `x1` is zero, and `inf` if either is negative."
)
kl_div = binary("kl_div", "`rel_entr(x1, x2) - x1 + x2`.")
huber = binary("huber", "`huber(delta, r)`: `r**2 / 2` up to `delta`, and linear beyond.")
pseudo_huber = binary(
    "pseudo_huber", "`pseudo_huber(delta, r)`: `delta**2 * (hypot(1, r / delta) - 1)`."
)
boxcox = binary("boxcox", "`(x1**x2 - 1) / x2`, or `log(x1)` where `x2` is zero.")
boxcox1p = binary("boxcox1p", "`boxcox(1 + x1, x2)`, accurate for small `x1`.")
inv_boxcox = binary("inv_boxcox", "The inverse of `boxcox` in its first argument.")
inv_boxcox1p = binary("inv_boxcox1p", "The inverse of `boxcox1p` in its first argument.")
exprel = unary("exprel", "`(exp(x) - 1) / x`, accurate near zero.")
cosm1 = unary("cosm1", "`cos(x) - 1`, accurate near zero.")
