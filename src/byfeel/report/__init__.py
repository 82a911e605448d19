"""A run's results as one offline HTML file."""

from byfeel.report.page import write_report

__all__ = ["write_report"]
