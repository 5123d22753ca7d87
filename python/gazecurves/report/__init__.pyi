from .results import write_report as write_report
