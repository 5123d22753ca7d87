from click.testing import CliRunner

from gazecurves.cli.main import main


def gazecurves(line):
    """Run a command line. An exception other than a clean exit fails the test."""
    return CliRunner().invoke(main, line, catch_exceptions=False)
