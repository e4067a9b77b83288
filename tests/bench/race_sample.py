"""`sample`: the kernels on one thread, and from file to file on two cores.

NumPy has the easier job here, because its negatives may repeat within a row.
"""

import itertools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from operator import itemgetter
from tempfile import TemporaryDirectory
from typing import Any

import h5py
import numpy as np
from harness import AtLeast, Bench, Kernel, Peer, Program, Within, Work, digest, treeslice
from results import Row
from spread import check_spread

XDL = [*range(1, 16), 17, 19, 22, 25, 30, 76, 200]
BATCH_SLOTS = 1 << 17  # of one call, on either side
NUMPY = "NumPy, which may repeat negatives"
TYPES = {"out": np.int32, "labels": np.uint8, "mask": np.uint8}


@dataclass(frozen=True)
class Case:
    """A tree, and the negatives in each of its layers."""

    tree: str
    negatives: list[int]
    weighted: bool = False
    distinct: bool = True  # whether the side that is checked promises that

    @property
    def width(self) -> int:
        return sum(self.negatives) + len(self.negatives)

    @property
    def batch(self) -> int:
        return max(1, BATCH_SLOTS // self.width // 16) * 16

    @property
    def counts(self) -> str:
        return ",".join(map(str, self.negatives))

    @property
    def starts(self) -> Any:
        return np.cumsum([0, *(count + 1 for count in self.negatives)])[:-1]

    def check_layer(self, slots: Any, ids: Any, weights: Any) -> None:
        order = np.argsort(ids)
        places = order[np.searchsorted(ids, slots, sorter=order) % len(ids)]
        assert (ids[places] == slots).all(), "a node is not in its layer"
        check_spread(places, weights, distinct=self.distinct)

    def check(self, out: Any, labels: Any, mask: Any) -> int:
        """The streams differ, so each side's negatives are checked, and everything else is compared."""
        with h5py.File(self.tree) as tree:
            ids, cuts = tree["layer"][()], tree["layer_offset"][1:-1]
            weights = tree["weights"][1:] if self.weighted else np.ones(len(ids))
        layers = zip(np.split(out, self.starts[1:], axis=1), np.split(ids, cuts), np.split(weights, cuts), strict=True)
        for slots, layer_ids, layer_weights in layers:
            real = slots[:, 0] != 0
            assert not slots[~real].any(), "padding has negatives"
            self.check_layer(slots[real], layer_ids, layer_weights)
        return digest(out[:, self.starts], labels, mask)

    def check_arrays(self, arrays: Sequence[Any]) -> int:
        return self.check(*map(np.asarray, arrays))

    def check_dump(self, report: dict[str, Any]) -> int:
        return self.check(*np.fromfile(report["dump"], np.int32).reshape(3, -1, self.width))

    def check_file(self, path: str) -> tuple[int, int]:
        with h5py.File(path) as file:
            return len(file["out"]), self.check(*(file[name][::50] for name in ("out", "labels", "mask")))


def fitted(tree: str, negatives: Sequence[int]) -> Case:
    with h5py.File(tree) as file:
        sizes = np.diff(file["layer_offset"]).tolist()
    counts = [*negatives[: len(sizes) - 1], negatives[-1]]
    return Case(tree, [min(count, size - 1) for count, size in zip(counts, sizes, strict=True)])


def load_paddle(case: Case) -> Callable[[Any], Any]:
    """Returns Paddle's operator with its tree loaded, giving three int32 tensors for an array of items."""
    import paddle

    with h5py.File(case.tree) as tree:
        travel, layer = paddle.to_tensor(tree["travel"][()]), paddle.to_tensor(tree["layer"][()][:, None])
        offsets = tree["layer_offset"][()].tolist()
    int32, seeds = 2, itertools.count(1)  # one seed would give every call the same negatives
    return lambda items: paddle._C_ops.tdm_sampler(
        paddle.to_tensor(items[:, None]), travel, layer, True, case.negatives, offsets, next(seeds), int32
    )


def load_numpy(case: Case) -> Callable[[Any, int, Any], None]:
    """Returns a function of items, a seed and the `out` to fill, for a tree whose layers have consecutive ids."""
    with h5py.File(case.tree) as tree:
        travel, offsets = tree["travel"][()], tree["layer_offset"][()]
        first_ids = np.array([tree["layer"][offset] for offset in offsets[:-1]], np.int32)
    slots = np.add(case.negatives, 1)
    others, first_id = np.repeat(np.diff(offsets) - 1, slots).astype(np.uint64), np.repeat(first_ids, slots)

    def sample(items: Any, seed: int, out: Any) -> None:
        paths, products = travel.take(items, axis=0), np.random.SFC64(seed).random_raw(out.shape)
        products >>= np.uint64(32)
        products *= others
        np.add(products.view(np.int32)[:, 1::2], first_id, out=out)
        out += out >= paths.repeat(slots, axis=1)
        out[:, case.starts] = paths

    return sample


def flags_of(case: Case, rows: int, dtype: Any) -> tuple[Any, Any]:
    labels = np.zeros(case.width, dtype)
    labels[case.starts] = 1
    return np.tile(labels, (rows, 1)), np.ones((rows, case.width), dtype)


def read_items(count: int | None = None) -> Any:
    with h5py.File("items.h5") as file:
        return file["items"][:count].astype(np.int32)


def in_batches(case: Case, count: int, sampler: Callable[[Any], Any]) -> Work:
    items = read_items(count)

    def work() -> Any:
        for first in range(case.batch, count, case.batch):
            sampler(items[first : first + case.batch])
        return sampler(items[: case.batch])

    return work


def paddle_kernel(case: Case, count: int) -> Work:
    return in_batches(case, count, load_paddle(case))


def numpy_kernel(case: Case, count: int) -> Work:
    sample, (label_rows, _) = load_numpy(case), flags_of(case, 1, np.int32)
    arrays = np.empty((3, case.batch, case.width), np.int32)  # kept from call to call, as treeslice's are

    def fill(items: Any) -> Any:
        out, labels, mask = arrays[:, : len(items)]
        sample(items, items[0], out)
        labels[:], mask[:] = label_rows, 1
        return arrays

    return in_batches(case, count, fill)


def create_datasets(file: h5py.File, case: Case, items: Any) -> list[h5py.Dataset]:
    file["items"] = items.astype(np.int64)
    return [file.create_dataset(name, (len(items), case.width), kind) for name, kind in TYPES.items()]


def paddle_files(case: Case, output: str) -> Work:
    import paddle  # noqa: F401 - imported outside the timing

    def work() -> None:
        sampler, items = load_paddle(case), read_items()
        with h5py.File(output, "w") as file:
            datasets = create_datasets(file, case, items)
            for first in range(0, len(items), 8 * case.batch):
                rows = slice(first, first + 8 * case.batch)
                for dataset, tensor in zip(datasets, sampler(items[rows]), strict=True):
                    dataset[rows] = tensor.numpy().astype(dataset.dtype, copy=False)

    return work


def numpy_files(case: Case, output: str) -> Work:
    def work() -> None:
        sample, items, step = load_numpy(case), read_items(), 2 * case.batch
        flags = flags_of(case, step, np.uint8)
        with h5py.File(output, "w") as file, ThreadPoolExecutor(2) as threads:
            datasets = create_datasets(file, case, items)

            def write_block(first: int) -> None:
                out = np.empty((min(step, len(items) - first), case.width), np.int32)
                sample(items[first : first + step], first, out)
                for dataset, block in zip(datasets, (out, *flags), strict=True):
                    dataset[first : first + step] = block[: len(out)]

            list(threads.map(write_block, range(0, len(items), step)))

    return work


def plain_copy(inputs: Sequence[str], size: int, output: str) -> Work:
    """Reads the inputs into memory, and writes `size` bytes."""
    block = memoryview(os.urandom(2 << 20))

    def work() -> None:
        for path in inputs:
            np.fromfile(path, np.uint8)
        with open(output, "wb") as file:
            file.writelines(block[: size - written] for written in range(0, size, len(block)))

    return work


def generate_items(case: Case, count: int, path: str = "items.h5") -> None:
    with h5py.File(case.tree) as tree:
        items = len(tree["travel"])
    treeslice("generate", "items", "--count", count, "--items", items, "-o", path, "--force")


def kernel(bench: Bench, case: Case, items: str = "items.h5") -> Kernel:
    """Also makes its items. Two cases in one race need two files of them."""
    count = bench.size(50_000_000, quick=5_000_000) // case.width
    generate_items(case, count, items)
    arguments = [case.tree, items, case.counts, case.batch, f"{items}.dump"]
    return Kernel(
        "sample",
        arguments,
        summary=case.check_dump,
        env={"WEIGHTED": "1"} if case.weighted else {},
        amount=count * case.width,
    )


def instruction_sets() -> list[str]:
    with open("/proc/cpuinfo") as processors:
        flags = processors.read().split()
    return [name for name, flag in (("avx512", "avx512vl"), ("avx2", "avx2")) if flag in flags] + ["portable"]


def floor_of(case: Case, count: int) -> Kernel:
    rows = count // case.batch * case.batch
    return Kernel(
        "sample_floor_avx2",
        [rows, case.counts, case.batch],
        summary=itemgetter("wrong"),
        name="only its Philox words and stores",
        amount=rows * case.width,
    )


def only_reads(ours: Kernel) -> Kernel:
    return replace(ours, name="only a read for each slot", env={**ours.env, "READS_ONLY": "1"})


def race_kernels(bench: Bench, work: str, case: Case, *, published: bool) -> float:
    """Returns the best instruction set's time for a slot."""
    ours, names = kernel(bench, case), instruction_sets()
    count = bench.size(5_000_000, quick=1_000_000) // case.width
    repeating = replace(case, distinct=False)
    peers = [
        Peer(NUMPY, numpy_kernel, [case, 5 * count], summary=repeating.check_arrays, amount=5 * count * case.width),
        Peer("Paddle", paddle_kernel, [case, count], summary=case.check_arrays, amount=count * case.width),
    ]
    sides = [replace(ours, name=f"treeslice, {name}", env={"TREESLICE_ISA": name}) for name in names]
    floors = [floor_of(case, 10 * count)] if "avx2" in names else []
    results = bench.measure([*sides, *peers, *floors])
    measured = results[: len(sides) + len(peers)]
    assert len({summary for timing, summary in measured if not timing.missing}) == 1, f"{work}: the sides disagree"
    *timings, numpy, paddle = (timing for timing, _ in measured)
    for name, timing in zip(names, timings, strict=True):
        shown = published and name == names[0]
        bench.add(Row(f"{work}, {name}", timing, numpy, AtLeast(20) if name == "avx2" else None, "slot", shown))
        bench.add(Row(f"{work}, {name}", timing, paddle, AtLeast(5 if name == "portable" else 50), "slot", shown))
    for floor, wrong in results[len(measured) :]:
        assert not wrong, f"{work}: the floor's words are not the stream's"
        bench.add(Row(f"{work}, the most that AVX2 could gain", floor, numpy, None, "slot"))
    return timings[0].median / timings[0].amount


def write_uneven_tree() -> None:
    """Cuts up to half the layers off the end of each path."""
    with h5py.File("tree.h5") as even, h5py.File("uneven.h5", "w") as uneven:
        travel = even["travel"][()]
        layers = travel.shape[1]
        depths = np.random.default_rng(0).integers(layers // 2, layers + 1, (len(travel), 1))
        uneven.update(travel=travel * (np.arange(layers) < depths), layer=even["layer"][()])
        uneven["layer_offset"] = even["layer_offset"][()]


def race_cliffs(bench: Bench, items: int, best_case: Case) -> None:
    treeslice("generate", "tree", "--items", items, "--scattered", "-o", "scattered.h5")
    treeslice("generate", "tree", "--items", 4096, "-o", "small.h5")
    write_uneven_tree()
    cases = {
        "scattered ids, 6 negatives": fitted("scattered.h5", [6] * 22),
        "scattered ids, XDL's negatives": fitted("scattered.h5", XDL),
        "uneven depth": fitted("uneven.h5", XDL),
        "nearly whole layers drawn": fitted("small.h5", [2**layer * 31 // 32 for layer in range(1, 13)]),
    }
    best = replace(kernel(bench, best_case, "best-items.h5"), name="its best case")
    for name, case in cases.items():
        work, ours = f"Sampler kernel, {name}", kernel(bench, case)
        sides = [ours, best, only_reads(ours)] if case.tree == "scattered.h5" else [ours, best]
        timing, best_timing, *reads = (timing for timing, _ in bench.measure(sides))
        bench.add(Row(work, timing, best_timing, Within(3), "slot"))
        for reads_timing in reads:
            bench.add(Row(work, timing, reads_timing, None, "slot"))


def race_weighted(bench: Bench, items: int) -> None:
    work = f"Sampler kernel, one thread, {items / 1e6:.2g} M items, 6 weighted negatives"
    if bench.wants(work):
        treeslice("generate", "tree", "--items", items, "--skew", 1, "-o", "skewed.h5")
        case = fitted("skewed.h5", [6] * 22)
        uniform = replace(kernel(bench, case, "uniform-items.h5"), name="uniform draws")
        ours = kernel(bench, replace(case, weighted=True))
        bench.race(work, ours, [uniform], Within(4), unit="slot")
        bench.race(work, ours, [only_reads(ours)], unit="slot")


def race_files(bench: Bench, case: Case, count: int, *, with_peers: bool) -> None:
    work = f"`sample`, file to file in a RAM disk, two threads, {count // 1000:,} k items, XDL's negatives"
    if not bench.wants(work):
        return
    generate_items(case, count)
    arguments = ["sample", "items.h5", "--tree", case.tree, "--negatives", case.counts]
    with TemporaryDirectory(dir="/dev/shm") as folder:
        ours = Program(arguments, threads=2, output=f"{folder}/ours.h5", summary=case.check_file)
        if with_peers:
            numpy, paddle = f"{folder}/numpy.h5", f"{folder}/paddle.h5"
            repeating = replace(case, distinct=False).check_file
            peers = [
                Peer(f"h5py + {NUMPY}", numpy_files, [case, numpy], output=numpy, summary=repeating),
                Peer("Paddle + h5py, one thread", paddle_files, [case, paddle], output=paddle, summary=case.check_file),
            ]
            for peer, repeats in zip(peers, (11, 3), strict=True):
                bench.race(work, ours, [peer], repeats=repeats, published=True)
        sized, output = replace(ours, summary=os.path.getsize), f"{folder}/plain.bin"
        ((_, size),) = bench.measure([sized], repeats=1)
        copy = [["items.h5", case.tree], size, output]
        plain = Peer("plain reads and writes, one thread", plain_copy, copy, output=output, summary=os.path.getsize)
        bench.race(work, sized, [plain], Within(1.3))


def races(bench: Bench) -> None:
    items = bench.size(4_162_024, quick=250_000)  # Taobao's
    treeslice("generate", "tree", "--items", items, "-o", "tree.h5")
    timed = []
    for name, negatives in {"2": [2] * 22, "6": [6] * 22, "XDL's": XDL}.items():
        work = f"Sampler kernel, one thread, {items / 1e6:.2g} M items, {name} negatives"
        if bench.wants(work):
            case = fitted("tree.h5", negatives)
            timed.append((race_kernels(bench, work, case, published=name == "6"), case))
    if timed and bench.wants("Sampler kernel"):
        race_cliffs(bench, items, min(timed, key=lambda pair: pair[0])[1])
    race_weighted(bench, items)
    race_files(bench, fitted("tree.h5", XDL), bench.size(200_000, quick=20_000), with_peers=True)
    if not bench.quick:  # enough items that loading the tree matters little, and too many for Paddle
        race_files(bench, fitted("tree.h5", XDL), 1_000_000, with_peers=False)
