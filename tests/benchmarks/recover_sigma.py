"""Redo Tables I and III of paper A: ``python -m tests.benchmarks.recover_sigma``.

Each entry is one fit, mean included, to draws in polar form, with its standard error.
"""

import symriem as sr

SIGMAS = range(1, 8)


def main():
    print(f"| N | Draws | {' | '.join(f'σ = {sigma}' for sigma in SIGMAS)} |\n|{'--:|' * 9}")
    for n, count in [(10, 1000), (20, 1000), (100, 200)]:
        draws = (sr.RiemannianGaussian(sr.SPD(n), s).rvs_polar(count, n + s) for s in SIGMAS)
        fits = map(sr.RiemannianGaussian.fit, draws)
        entries = " | ".join(f"{fit.sigma:.5f} ± {fit.sigma_error:.5f}" for fit in fits)
        print(f"| {n} | {count} | {entries} |", flush=True)


if __name__ == "__main__":
    main()
