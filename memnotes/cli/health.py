"""Only until cli/main.py names the two modules."""

from memnotes.cli.doctor import doctor as doctor
from memnotes.cli.sync import sync as sync
