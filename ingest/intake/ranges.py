"""Sets of frame numbers, as sorted ``[first, past the last]`` ranges that do not touch."""

Ranges = list[list[int]]
MAX_RANGES = 1000


def first_missing(ranges: Ranges, start: int, stop: int) -> tuple[int, int]:
    """The first run of numbers from ``start`` up to ``stop`` that is not in the set."""
    for low, high in ranges:
        if low <= start < high:
            start = high
        elif start < low:
            stop = min(stop, low)
            break
    return min(start, stop), stop


def with_range(ranges: Ranges, start: int, stop: int) -> Ranges:
    """The set with more numbers. Past ``MAX_RANGES`` the oldest gap is given up for lost."""
    merged: Ranges = []
    for low, high in sorted([*ranges, [start, stop]]):
        if merged and low <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], high)
        else:
            merged.append([low, high])
    if len(merged) > MAX_RANGES:
        merged[:2] = [[merged[0][0], merged[1][1]]]
    return merged
