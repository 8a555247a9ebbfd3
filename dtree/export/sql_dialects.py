"""What databases do differently: quoting, collations, the types of numbers, and time zones.

An expression cannot know its columns' types, so each dialect asks at run time. In the methods,
`cell` is a quoted column name.
"""

import math
from datetime import datetime
from decimal import Decimal

from dtree.data.schema import Value
from dtree.errors import DtreeError

# Tab, line feed, return, space, no-break space and ideographic space.
SPACES = "9, 10, 13, 32, 160, 12288"
CLOCK_CHARACTERS = "0123456789:. ZUTC"


class Dialect:
    """The SQL that SQLite and DuckDB share. Others lack TYPEOF, so cannot misread it silently."""

    title = "SQLite and DuckDB. For another database, export with --dialect"
    dates = "a date, or text such as 2024-01-31T09:30:00Z (other offsets need --dialect)"
    quote = '"'
    correlates_recursion = True

    def name(self, name: str) -> str:
        return _quoted(name, self.quote)

    def name_key(self, name: str) -> bytes:
        """Names with the same key are one column to the database."""
        return name.encode().lower()

    def string(self, text: str) -> str:
        return _quoted(text, "'")

    def literal(self, value: Value) -> str:
        if isinstance(value, str):
            return self.string(value)
        if not isinstance(value, float):
            return str(value).upper()
        text = repr(value)
        # SQLite can misread digits that lie almost halfway between two floats.
        if abs(Decimal(text) - Decimal(value)) > 0.49 * math.ulp(math.nextafter(value, 0)):
            text = f"{value:.17g}"
        # Without an exponent, it would be a decimal and not a float.
        return text if "e" in text else text.removesuffix(".0") + "e0"

    def text(self, cell: str) -> str:
        """The cell as text that compares exactly, whatever the column's collation."""
        return f'CAST({cell} AS TEXT) COLLATE "binary"'

    def is_spelled(self, cell: str, words: list[str]) -> str:
        return one_of(self.text(cell), [self.string(word) for word in words])

    def is_text(self, cell: str) -> str:
        return f"TYPEOF({cell}) IN ('text', 'VARCHAR')"

    def is_padded(self, cell: str) -> str:
        text = self.text(cell)
        return f"UNICODE({text}) IN ({SPACES}) OR UNICODE(SUBSTR({text}, -1)) IN ({SPACES})"

    def number(self, cell: str) -> str:
        """The cell as something that compares with a float as a float."""
        return cell

    def is_single_precision(self, cell: str) -> str | None:
        return f"TYPEOF({cell}) = 'FLOAT'"

    def is_not_number(self, cell: str) -> str:
        # NaN is greater than any number. In SQLite so is text, which `+` keeps from converting.
        return f"TYPEOF({cell}) = 'text' OR +{cell} > 1.7e308"

    def is_date(self, cell: str) -> str:
        text, offset = self.text(cell), self._offset(cell)
        return (
            f"({text} LIKE '____-__-__' OR {self._clock(cell)} LIKE '____-__-__ __:__%')"
            f" AND SUBSTR({text}, 6, 2) BETWEEN '01' AND '12' AND ({self._is_offset(cell, offset)})"
        )

    def is_until(self, cell: str, moment: datetime) -> str:
        """Whether a date is at or before a moment in UTC."""
        return (
            f"CASE WHEN {_has_zone(cell)} THEN {cell} <= '{_iso(moment)}+00'"
            f" ELSE {self._clock(cell)} <= {self._local(moment, self._offset(cell))} END"
        )

    def _clock(self, cell: str) -> str:
        """ISO text that sorts by local time: an offset's sign comes before `.`, `:` and digits."""
        return f"SUBSTR(REPLACE(REPLACE({self.text(cell)}, 'T', ' '), 'Z', ''), 1, 26)"

    def _offset(self, cell: str) -> str:
        """What follows the time: nothing, or such as +08 or -0330."""
        return f"REPLACE(LTRIM(SUBSTR({self.text(cell)}, 12), '{CLOCK_CHARACTERS}'), ':', '')"

    def _is_offset(self, cell: str, offset: str) -> str:
        # SQLite and DuckDB share no way to add to a date.
        return f"{_has_zone(cell)} OR LTRIM({offset}, '+-0') = ''"

    def _local(self, moment: datetime, offset: str) -> str:
        """What a clock at that offset shows at the moment, as ISO text."""
        return f"'{_iso(moment)}'"


class OneDatabase(Dialect):
    """A dialect that can use its database's own functions, and so reads any offset."""

    dates = "a date, or text such as 2024-01-31T09:30:00+08:00; in UTC if it has no offset"

    def _is_offset(self, cell: str, offset: str) -> str:
        return f"LENGTH({offset}) IN (0, 3, 5) AND LTRIM({offset}, '+-0123456789') = ''"

    def is_until(self, cell: str, moment: datetime) -> str:
        return f"{self._clock(cell)} <= {self._local(moment, self._offset(cell))}"


class SQLite(OneDatabase):
    title = "SQLite"
    # In double quotes, the name of a column that the table lacks would be taken for text.
    quote = "`"

    def is_single_precision(self, cell: str) -> None:
        return None

    def _local(self, moment: datetime, offset: str) -> str:
        seconds, fraction = _iso(moment).split(".")
        hhmm = f"SUBSTR({offset} || '00', 1, 5)"
        minutes = f"({hhmm} / 100 * 60 + {hhmm} % 100) || ' minutes'"
        return f"DATETIME('{seconds}', {minutes}) || '.{fraction}'"


class DuckDB(OneDatabase):
    title = "DuckDB"

    def _local(self, moment: datetime, offset: str) -> str:
        hhmm = f"CAST(RPAD({offset}, 5, '0') AS INTEGER)"
        local = f"TIMESTAMP '{_iso(moment)}' + TO_MINUTES({hhmm} // 100 * 60 + {hhmm} % 100)"
        return f"STRFTIME({local}, '%Y-%m-%d %H:%M:%S.%f')"


class PostgreSQL(OneDatabase):
    title = "PostgreSQL"
    DAY, TIME = "[0-9]{4}-(0[1-9]|1[0-2])-[0-9]{2}", "[T ][0-9]{2}:[0-9]{2}[0-9:.]* ?"
    ZONE = "(Z|UTC|[-+][0-9]{2}(:?[0-9]{2}){0,2})"

    def name_key(self, name: str) -> bytes:
        return name.encode()[:63].decode(errors="ignore").encode()

    def string(self, text: str) -> str:
        # E'' means the same under either setting of standard_conforming_strings.
        return "E" * ("\\" in text) + super().string(text.replace("\\", "\\\\"))

    def text(self, cell: str) -> str:
        return f'CAST({cell} AS TEXT) COLLATE "C"'

    def is_text(self, cell: str) -> str:
        return f"PG_TYPEOF({cell})::TEXT IN ('text', 'character varying', 'character', 'citext')"

    def is_padded(self, cell: str) -> str:
        text = self.text(cell)
        return f"ASCII({text}) IN ({SPACES}) OR ASCII(RIGHT({text}, 1)) IN ({SPACES})"

    def number(self, cell: str) -> str:
        return f"{cell}::FLOAT8"

    def is_single_precision(self, cell: str) -> str:
        # `+` turns a domain into its base type.
        return f"PG_TYPEOF(+{cell}) = 'real'::REGTYPE"

    def is_not_number(self, cell: str) -> str:
        return f"(+{cell})::FLOAT8 > 1.7e308"

    def is_date(self, cell: str) -> str:
        return f"{self._iso_text(cell)} ~ '^{self.DAY}({self.TIME}{self.ZONE}?)?$'"

    def is_until(self, cell: str, moment: datetime) -> str:
        text = self._iso_text(cell)
        zone = f"CASE WHEN {text} ~ '{self.TIME}{self.ZONE}$' THEN '' ELSE ' +00' END"
        return f"({text} || {zone})::TIMESTAMPTZ <= '{_iso(moment)}+00'"

    def _iso_text(self, cell: str) -> str:
        # A cast to text would follow the connection's DateStyle.
        return f"RTRIM(TO_JSON({cell}) #>> '{{}}')"


class MySQL(OneDatabase):
    title = "MySQL and MariaDB"
    quote = "`"
    # In MariaDB, a recursive query cannot see the row that it is asked about.
    correlates_recursion = False

    def name_key(self, name: str) -> bytes:
        return name.lower().encode()

    def string(self, text: str) -> str:
        # A backslash's meaning depends on sql_mode, clients rewrite line ends, and a connection
        # in utf8mb3 cannot carry the characters past U+FFFF.
        if any(letter in "\\\r\n" or letter > "\uffff" for letter in text):
            return f"_utf8mb4 X'{text.encode().hex()}' COLLATE utf8mb4_bin"
        return super().string(text)

    def text(self, cell: str) -> str:
        return f"CONVERT({cell} USING utf8mb4) COLLATE utf8mb4_bin"

    def is_spelled(self, cell: str, words: list[str]) -> str:
        # Even utf8mb4_bin ignores spaces at the end.
        return one_of(f"CONCAT({self.text(cell)}, '|')", [self.string(f"{w}|") for w in words])

    def is_text(self, cell: str) -> str:
        return f"CHARSET({cell}) <> 'binary'"

    def is_padded(self, cell: str) -> str:
        return f"{self.text(cell)} REGEXP '^[[:space:]]|[[:space:]]$'"

    def number(self, cell: str) -> str:
        return f"({cell} + 0e0)"

    def is_single_precision(self, cell: str) -> str:
        # Only a FLOAT changes on its way through text.
        return f"CONCAT({cell}) + 0e0 <> {cell} + 0e0"

    def is_not_number(self, cell: str) -> str:
        # A TIME of 1:30 would be read as 13000.
        return f"{cell} IS NOT NULL AND ({self.is_text(cell)} OR LOCATE(':', {cell}) > 0)"

    def _offset(self, cell: str) -> str:
        return f"REGEXP_REPLACE(SUBSTR({self.text(cell)}, 12), '^[{CLOCK_CHARACTERS}]+|:', '')"

    def _is_offset(self, cell: str, offset: str) -> str:
        return f"{offset} REGEXP '^([-+][0-9]{{2}}([0-9]{{2}})?)?$'"

    def _local(self, moment: datetime, offset: str) -> str:
        hhmm = f"CAST(RPAD({offset}, 5, '0') AS SIGNED)"
        local = f"TIMESTAMP '{_iso(moment)}' + INTERVAL {hhmm} DIV 100 * 60 + {hhmm} MOD 100 MINUTE"
        return f"DATE_FORMAT({local}, '%Y-%m-%d %H:%i:%s.%f')"


def one_of(expression: str, literals: list[str]) -> str:
    return expression + (f" IN ({', '.join(literals)})" if literals[1:] else f" = {literals[0]}")


def _has_zone(cell: str) -> str:
    return f"TYPEOF({cell}) = 'TIMESTAMP WITH TIME ZONE'"


def _iso(moment: datetime) -> str:
    return moment.isoformat(" ", "microseconds")


def _quoted(text: str, mark: str) -> str:
    if "\0" in text:
        raise DtreeError(f"SQL cannot hold the null character in {text!r}; export to python")
    return mark + text.replace(mark, mark * 2) + mark
