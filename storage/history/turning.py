"""SQL that turns a game's stored rows round, so that the home side becomes the away side."""

from typing import Final

from models.identity import other_side
from storage.history.schema import column_names

_SIDE: Final = """CASE {0} WHEN 'home' THEN 'away' WHEN 'away' THEN 'home'
    WHEN 'other_home' THEN 'other_away' WHEN 'other_away' THEN 'other_home'
    ELSE regexp_replace({0}, '^(\\d+)-(\\d+)$', '\\2-\\1') END"""
_PRICED: Final = "market IN ('moneyline', 'spread', 'score')"  # other markets' selections are the venue's own names
_TURNED: Final = {
    "selection": f"if({_PRICED} OR selection IN ('home', 'away'), {_SIDE.format('selection')}, selection)",
    "listed": f"array_to_string(list_transform(string_split(listed, ' '), lambda one: {_SIDE.format('one')}), ' ')",
    "possession": _SIDE.format("possession"),
    "server": _SIDE.format("server"),
    "margin": "-margin",
    "decorrelated_home": "if(coalesce(model_draw, 0) = 0, 1 - decorrelated_home, NULL)",  # its draw is not stored
}


def turned(table: str, column: str) -> str:
    """A column's value once its row is turned round."""
    names = column_names(table)
    if column in _TURNED:
        return _TURNED[column]
    opposite = other_side(column)
    if opposite in names:
        return f'"{opposite}"'
    draw = column.replace("_home", "_draw")
    return f"1 - {column} - coalesce({draw}, 0)" if draw in names else f'"{column}"'
