"""Keeps users' text from running as a formula when a CSV file is opened in a spreadsheet."""

import re

# Where the decimal mark is a comma, Excel splits at semicolons and then overlooks our quotes. So a cell can
# also begin after a semicolon, a tab or a line break.
_FORMULA = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=(?:[^\S\t\r\n]|["\u200b\ufeff])*[=+\-@＝＋－＠])""")


def defused(text: str) -> str:
    """With an apostrophe before whatever a spreadsheet would run.

    >>> defused("=1+1")
    "'=1+1"
    """
    return _FORMULA.sub("'", text)
