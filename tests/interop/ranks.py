"""Runs a test's function in two processes that form a process group."""

import json
import multiprocessing
import os

import torch.distributed


def on_two_ranks(folder, work):
    """Returns each rank's result of `work(rank, join)`, which calls `join` to enter the group."""

    def run(rank):
        os.environ["GLOO_SOCKET_IFNAME"] = "lo"
        torch.set_num_threads(1)

        def join():
            meeting = f"file://{folder}/meeting"
            torch.distributed.init_process_group("gloo", meeting, rank=rank, world_size=2)

        (folder / f"rank{rank}").write_text(json.dumps(work(rank, join)))
        torch.distributed.barrier()

    processes = [multiprocessing.get_context("fork").Process(target=run, args=[n]) for n in (0, 1)]
    for process in processes:
        process.start()
    try:
        for process in processes:
            process.join(90)
            assert process.exitcode == 0, "a rank hangs or has failed"
    finally:
        for process in processes:
            process.kill()
    return [json.loads((folder / f"rank{rank}").read_text()) for rank in (0, 1)]
