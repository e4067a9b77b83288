"""Pooling and quantising beside PyTorch's FBGEMM-backed operators.

PyTorch gets huge pages, which it does not ask for by default. In the kernels' race it is held to the same instruction
set, and its outputs come from pages that are already mapped, as treeslice's do. Both sides check every index, and
their sums must agree bit for bit.
"""

import ctypes
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
from harness import AtLeast, Bench, Datasets, Kernel, Peer, Program, Work, digest, treeslice
from results import Row
from sides import Ask, peer_process

CACHED_ROWS = 4000
BAGS = 10_000
AVERAGE_LENGTH = 100
TYPES = {32: "float32", 8: "8-bit", 4: "4-bit"}
INSTRUCTION_SETS = {"avx2": ("AVX2", "avx2"), "avx512": ("AVX-512", "avx512vl")}  # the name, and the processor's flag
CPUINFO_FLAGS = 48  # the start of struct cpuinfo_x86_isa, which has a bool for each extension
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from malloc.h


def instruction_sets() -> list[str]:
    flags = Path("/proc/cpuinfo").read_text().split()
    return [isa for isa, (_, flag) in INSTRUCTION_SETS.items() if flag in flags]


def import_torch() -> Any:
    os.environ["THP_MEM_ALLOC_ENABLE"] = "1"
    import torch

    if "-DUSE_FBGEMM" not in torch.__config__.show():
        raise ImportError("this PyTorch was built without FBGEMM")
    return torch


def load(torch: Any, path: str, *names: str) -> list[Any]:
    """Reads datasets straight into PyTorch's own aligned memory."""
    with h5py.File(path) as file:
        tensors = [torch.empty(file[name].shape, dtype=getattr(torch, file[name].dtype.name)) for name in names]
        for name, tensor in zip(names, tensors, strict=True):
            file[name].read_direct(tensor.numpy())
    return tensors


def embedding_bag(torch: Any, bits: int) -> Callable[..., Any]:
    if bits == 32:
        return lambda table, indices, offsets, **options: torch.nn.functional.embedding_bag(
            indices, table, offsets, mode="sum", **options
        )
    return getattr(torch.ops.quantized, f"embedding_bag_{'byte' if bits == 8 else '4bit'}_rowwise_offsets")


def hide_avx512(torch: Any) -> None:
    """FBGEMM's 4-bit operator ignores FBGEMM_ENABLE_INSTRUCTIONS and asks cpuinfo, so the flag is cleared there."""
    library = ctypes.CDLL(str(Path(torch.__file__).with_name("lib") / "libtorch_cpu.so"))
    try:
        library.cpuinfo_initialize()
        flags = (ctypes.c_bool * CPUINFO_FLAGS).in_dll(library, "cpuinfo_isa")
        has_avx512 = ctypes.CFUNCTYPE(ctypes.c_bool)(("_ZN6fbgemm22fbgemmHasAvx512SupportEv", library))
    except (AttributeError, ValueError):
        raise ImportError("this PyTorch's 4-bit operator cannot be held to AVX2") from None
    for place, was_set in enumerate(list(flags)):  # the flags' order differs between versions
        if has_avx512():
            flags[place] = False
            flags[place] = was_set and has_avx512()
    if has_avx512():
        raise ImportError("this PyTorch's 4-bit operator cannot be held to AVX2")


def map_heap(torch: Any) -> None:
    """PyTorch allocates each call's output, and on fresh pages a cached table's pooling takes up to thrice as long.

    The 128 MiB that this sets aside count in its peak memory.
    """
    ctypes.CDLL(None).mallopt(M_MMAP_THRESHOLD, 32 << 20)
    ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, 1 << 30)
    blocks = [torch.ones(16 << 20, dtype=torch.uint8) for _ in range(8)]
    blocks.clear()


def pytorch_kernel(isa: str, bits: int, bags: str, table_file: str, rows: int, passes: int) -> Work:
    if isa == "avx2":
        os.environ["FBGEMM_ENABLE_INSTRUCTIONS"] = "AVX2"
    torch = import_torch()
    if isa == "avx2" and bits == 4:
        hide_avx512(torch)
    table = load(torch, table_file, "rows")[0].repeat(rows // CACHED_ROWS, 1)
    table.view(torch.uint8)[:, 0] = torch.arange(rows) // CACHED_ROWS % 256  # as pool.c marks the copies
    indices, offsets = load(torch, bags, "indices", "offsets")
    operator = embedding_bag(torch, bits)
    map_heap(torch)
    operator(table, indices, offsets, include_last_offset=True)

    def work() -> Any:
        for _ in range(passes - 1):
            operator(table, indices, offsets, include_last_offset=True)
        return operator(table, indices, offsets, include_last_offset=True).numpy()

    return work


def pytorch_pool() -> Work:
    torch = import_torch()

    def work() -> None:
        (table,) = load(torch, "table.h5", "rows")
        indices, offsets, weights = load(torch, "bags.h5", "indices", "offsets", "weights")
        out = embedding_bag(torch, 32)(table, indices, offsets, per_sample_weights=weights, include_last_offset=True)
        with h5py.File("peer.h5", "w") as file:
            file["out"] = out.numpy()

    return work


def pytorch_quantize() -> Work:
    torch = import_torch()

    def work() -> None:
        rows = torch.ops.quantized.embedding_bag_byte_prepack(*load(torch, "table.h5", "rows"))
        with h5py.File("peer.h5", "w") as file:
            file["rows"] = rows.numpy()

    return work


def generate_bags(path: str, bags: int, rows: int) -> int:
    """Returns the number of look-ups."""
    sizes = ["--bags", bags, "--rows", rows, "--average-length", AVERAGE_LENGTH]
    treeslice("generate", "bags", *sizes, "--dtype", "int32", "-o", path, "--force")
    with h5py.File(path) as file:
        return len(file["indices"])


def race_cell(bench: Bench, process: Ask, isa: str, bits: int, dim: int, rows: int) -> list[Row]:
    work = f"Pooling kernel, {INSTRUCTION_SETS[isa][0]}, one thread, {rows:,} x {dim} {TYPES[bits]}"
    if not bench.wants(work):
        return []
    treeslice("generate", "table", "--rows", CACHED_ROWS, "--dim", dim, "--bits", bits, "-o", "table.h5", "--force")
    passes = 4 if rows == CACHED_ROWS else 1
    amount = passes * generate_bags("bags.h5", BAGS, rows)
    arguments = ["bags.h5", "table.h5", rows, passes]
    ours = Kernel("pool", arguments, env={"TREESLICE_ISA": isa}, amount=amount)
    peer = Peer("PyTorch", pytorch_kernel, [isa, bits, *arguments], summary=digest, process=process, amount=amount)
    return bench.race(work, ours, [peer], AtLeast(0.95), unit="look-up", repeats=11 if rows == CACHED_ROWS else 3)


def race_kernels(bench: Bench) -> None:
    available = instruction_sets()
    for isa in available[-1:] if bench.quick else available:
        with peer_process("torch") as process:
            cells = [
                race_cell(bench, process, isa, bits, dim, rows)
                for rows in (CACHED_ROWS, bench.size(4_000_000, quick=1_000_000))
                for bits in TYPES
                for dim in ([64] if bench.quick else [32, 64, 128, 256])
            ]
        bench.mean(f"Pooling kernel, {INSTRUCTION_SETS[isa][0]}, geometric mean", cells, AtLeast(1.15))


def race_files(bench: Bench) -> None:
    rows = bench.size(2_000_000, quick=250_000)
    bags = bench.size(400_000, quick=50_000)
    pool = f"`pool`, file to file, two cores, {bags:,} weighted bags over {rows:,} x 64 float32"
    quantize = f"`table quantize`, file to file, two cores, {rows:,} x 64 to 8 bits"
    if not (bench.wants(pool) or bench.wants(quantize)):
        return
    treeslice("generate", "table", "--rows", rows, "--dim", 64, "-o", "table.h5", "--force")
    generate_bags("bags.h5", bags, rows)
    with peer_process("torch", threads=2) as process:
        for work, arguments, prepare, same in (
            (pool, ["pool", "bags.h5", "--table", "table.h5"], pytorch_pool, Datasets("out")),
            (quantize, ["table", "quantize", "table.h5", "--bits", "8"], pytorch_quantize, Datasets("rows")),
        ):
            peer = Peer("h5py + PyTorch", prepare, summary=same, output="peer.h5", threads=2, process=process)
            bench.race(work, Program(arguments, threads=2, summary=same), [peer], repeats=3, published=work == pool)


def races(bench: Bench) -> None:
    race_kernels(bench)
    race_files(bench)
