"""Reads and checks the config folder. A deployed function gets the result as JSON, and never imports this."""

from factbus.config.folder import find_folder
from factbus.config.loader import check_folder, load_config
from factbus.config.problems import ConfigError, Finding, Problem, Report

__all__ = ["ConfigError", "Finding", "Problem", "Report", "check_folder", "find_folder", "load_config"]
