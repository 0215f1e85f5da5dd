"""The `fit` command."""

import json
from pathlib import Path

import click

_OUTPUT = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--key", help="The array to read, such as covs or results.covs.")
@click.option("--trial-axis", type=click.Choice(["first", "last"]), help="If it is ambiguous.")
@click.option("--project", is_flag=True, help="Restrict singular matrices to their common range.")
@click.option("--shrink", metavar="AMOUNT", help="Shrink towards the diagonal, by 0 to 1.")
@click.option("--separate-det", is_flag=True, help="Give log det a sigma of its own.")
@click.option("--large-n", is_flag=True, help="Estimate sigma from the large-N expansion.")
@click.option("--save-mean", type=_OUTPUT, help="Write the mean to a .npy, .npz or .mat file.")
@click.option("--plot", type=_OUTPUT, help="Draw the goodness of fit in a .png, .pdf or .svg file.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def fit(
    file: Path,
    key: str | None,
    trial_axis: str | None,
    project: bool,
    shrink: str | None,
    separate_det: bool,
    large_n: bool,
    save_mean: Path | None,
    plot: Path | None,
    as_json: bool,
) -> None:
    """Fit a Gaussian to covariance matrices.

    FILE is a .npy, .npz or MATLAB .mat file of real or complex matrices, in any unit, with the
    trial axis first or last.
    """
    from symriem.reports.fit import MEAN_SUFFIXES, PLOT_SUFFIXES, check_output, fit_report
    from symriem.stats.files import read_matrices

    if save_mean:
        check_output("--save-mean", save_mean, MEAN_SUFFIXES, file)
    if plot:
        check_output("--plot", plot, PLOT_SUFFIXES, file)
    report = fit_report(
        read_matrices(file, key, trial_axis),
        shrink=shrink,
        project=project,
        separate_det=separate_det,
        method="large-n" if large_n else "exact",
    )
    if save_mean:
        report.save_mean(save_mean)
    if plot:
        report.save_plot(plot)
    click.echo(json.dumps(report.summary(), indent=2) if as_json else str(report))
