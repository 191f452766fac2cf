"""Counts the primes below a number, with progress and a partial result for each power of ten.

WEIR_KEY=<the worker key> python3 worker.py
weir submit countPrimes '{"below": 2000000}' --user alice --watch
"""

import math

import weir

SCHEMA = {
    "type": "object",
    "properties": {"below": {"type": "integer", "minimum": 2, "maximum": 100_000_000}},
    "required": ["below"],
}


def count_primes(job: weir.RunningJob) -> dict[str, int]:
    primes, milestone = 0, 10
    for number in job.track(range(2, job.input["below"]), "counting"):
        if number == milestone:
            job.partial({"below": milestone, "primes": primes})
            milestone *= 10
        primes += all(number % divisor for divisor in range(2, math.isqrt(number) + 1))
    return {"primes": primes}


if __name__ == "__main__":
    weir.work("countPrimes", count_primes, declare={"public": True, "input_schema": SCHEMA})
