"""At full size the driver itself runs out of memory, so nothing else may be using the device."""

from support import run_python


def test_arrays_that_total_more_than_the_device(large):
    run_python(
        """
        total = grilly.mem_get_info()[1]
        count = total // 32 // 4
        arrays = []
        for value in range(35):
            arrays.append(xp.full(count, value, "int32"))
            arrays[-1][-1] = -1
            grilly.evaluate(arrays[-1])
        assert grilly.stats()["evictions"] >= 3
        for x in arrays[:2]:
            x += arrays[-1]
        try:
            grilly.evaluate(xp.arange(total // 4 + 1, dtype="uint32"))
        except MemoryError as error:
            assert "cannot allocate" in str(error), error
        else:
            raise AssertionError("an array larger than the device was made")
        found = [(int(x.max()), int(x[-2]), int(x[-1])) for x in reversed(arrays)]
        expected = [(34, 34, -2), (35, 35, -2), *((it, it, -1) for it in range(2, 35))]
        assert found[::-1] == expected, found
        assert grilly.stats()["host_ops"] == 0
        """,
        oversized=True,
        **large({"GRILLY_MEMORY_LIMIT": "8MiB"}, {}),
    )
