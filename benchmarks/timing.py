"""Time rivals side by side, and print the result as Markdown."""

import statistics
import time


def median_seconds(rivals, rounds=3):
    """Rivals take turns, so a slow spell of the machine falls on them all."""
    seconds = {name: [] for name in rivals}
    for _ in range(rounds):
        for name, run in rivals.items():
            start = time.perf_counter()
            run()
            seconds[name].append(time.perf_counter() - start)
    return {name: statistics.median(taken) for name, taken in seconds.items()}


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def against(seconds, peer):
    """A peer's time, and how many times as fast Whytree was."""
    return (
        f"{seconds[peer]:.3g} s ({seconds[peer] / seconds['ours']:.1f}x)" if peer in seconds else ""
    )


def print_header(*names):
    print()
    print_row(*names)
    print("|" + "---|" * len(names))


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
