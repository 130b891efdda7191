"""The statements that every round runs, compiled once from the models.

The ORM compiles a query each time that it runs, which here cost three times the pipeline itself.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from operator import attrgetter
from typing import Any

from django.db import connections, models

from locator.models import LiveState
from sites.models import Site
from sites.rest.json import dumps


@contextmanager
def cursor() -> Iterator[Any]:
    """On PostgreSQL, one that has the server bind and keep its statements."""
    connection = connections["default"]
    if connection.vendor == "postgresql":
        import psycopg

        connection.connection.prepare_threshold = 0
        with connection.wrap_database_errors, psycopg.Cursor(connection.connection) as binding:
            yield binding
    else:
        with connection.cursor() as plain:
            yield plain


def lock_sites(cursor: Any, site_ids: list[int]) -> dict[int, tuple[int, int, float]]:
    """Lock those of the sites that nobody else has; their frames, revision and viewed_until."""
    select = (
        f"SELECT site.id, live.frames, site.revision, live.viewed_until "
        f"FROM {LiveState._meta.db_table} live JOIN {Site._meta.db_table} site "
        f"ON site.id = live.site_id WHERE site.id"
    )
    if connections["default"].vendor == "postgresql":
        cursor.execute(f"{select} = ANY(%s::bigint[]) FOR NO KEY UPDATE SKIP LOCKED", [site_ids])
    else:  # A SQLite transaction already has the whole database to itself.
        cursor.execute(f"{select} IN ({', '.join(['%s'] * len(site_ids))})", site_ids)
    return {site_id: tuple(rest) for site_id, *rest in cursor.fetchall()}


def save(cursor: Any, rows: Sequence[models.Model], update: tuple[str, ...] = ()) -> None:
    """Insert rows of one model. Where a row exists, ``update`` those fields of it."""
    if not rows:
        return
    sql, fields = _insert(type(rows[0]), update)
    connection = connections["default"]
    values = list(map(list, map(attrgetter(*(field.attname for field in fields)), rows)))
    for place, field in enumerate(fields):
        if isinstance(field, models.JSONField):
            for row in values:
                row[place] = dumps(row[place]).decode()
        elif isinstance(field, models.UUIDField):
            for row in values:
                row[place] = field.get_db_prep_save(row[place], connection)
    cursor.executemany(sql, values)


@cache
def _insert(model: type[models.Model], update: tuple[str, ...]) -> tuple[str, list[models.Field]]:
    meta = model._meta
    fields = [field for field in meta.fields if field is not meta.auto_field]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    sql = f"INSERT INTO {meta.db_table} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})"
    if update:
        changes = ", ".join(f'"{name}" = excluded."{name}"' for name in update)
        sql += f' ON CONFLICT ("{meta.pk.column}") DO UPDATE SET {changes}'
    return sql, fields
