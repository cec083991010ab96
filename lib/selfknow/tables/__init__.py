"""Users' tables, as people save them. docs/your-data.md says what is accepted."""

from selfknow.tables.base import Options, Source
from selfknow.tables.questions import Questions, read_questions
from selfknow.tables.results import Results, read_results

__all__ = ["Options", "Questions", "Results", "Source", "read_questions", "read_results"]
