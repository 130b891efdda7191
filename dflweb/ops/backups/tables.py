"""A database's tables as its migrations define them, whatever today's models say."""

from collections.abc import Iterable, Iterator

from django.db import connection, models
from django.db.migrations.loader import MigrationLoader
from django.db.models.functions import Cast

from locator.engine.errors import InputError

from .archive import Table

Migration = tuple[str, str]
Model = type[models.Model]


def applied_migrations() -> list[Migration]:
    loader = MigrationLoader(connection)
    ours = loader.migrated_apps
    return sorted(key for key in loader.applied_migrations if key[0] in ours)


def targets_for(migrations: Iterable[Migration], whose: str) -> list[Migration]:
    """The nodes of our migration graph that give the same tables as these migrations."""
    loader, wanted = MigrationLoader(None), set(migrations)
    nodes = set(loader.graph.nodes)
    for key, squashed in loader.replacements.items():
        if wanted >= set(squashed.replaces):
            wanted = wanted - set(squashed.replaces) | {key}
    if unknown := sorted(key for key in wanted - nodes if key[0] in loader.migrated_apps):
        name = ".".join(unknown[0])
        raise InputError(f"{whose} is from a newer dflweb (it has {name}); upgrade this one first")
    return sorted(wanted & nodes)


def models_at(targets: list[Migration]) -> dict[str, Model]:
    """By table name, with the tables of many-to-many fields."""
    if not targets:
        return {}
    apps = MigrationLoader(None).graph.make_state(targets).apps
    found = apps.get_models(include_auto_created=True)
    return {m._meta.db_table: m for m in found if m._meta.managed and not m._meta.proxy}


def _fields(model: Model) -> dict[str, models.Field]:
    return {str(field.column): field for field in model._meta.local_fields}


def describe(model: Model) -> Table:
    fields = _fields(model)
    binary = [n for n, field in enumerate(fields.values()) if isinstance(field, models.BinaryField)]
    return Table(model._meta.db_table, list(fields), binary, _last_id(model))


def read(model: Model, table: Table) -> Iterator[tuple]:
    """JSON is read as its text, which keeps JSON's null apart from SQL's."""
    columns = [
        Cast(field.attname, models.TextField())
        if isinstance(field, models.JSONField)
        else field.attname
        for field in _fields(model).values()
    ]
    rows = model._base_manager.order_by("pk").values_list(*columns)
    return rows.iterator(chunk_size=20 if table.binary else 2000)


def insert(model: Model, table: Table, rows: list[list]) -> None:
    """In plain SQL, because saving a model would stamp its times anew."""
    fields, quote = _fields(model), connection.ops.quote_name
    for place, column in enumerate(table.columns):
        field = fields[column]
        if not isinstance(field, models.JSONField):
            for row in rows:
                if row[place] is not None:
                    row[place] = field.get_db_prep_save(field.to_python(row[place]), connection)
    names, marks = ", ".join(map(quote, table.columns)), ", ".join(["%s"] * len(table.columns))
    with connection.cursor() as cursor:
        cursor.executemany(f"INSERT INTO {quote(table.name)} ({names}) VALUES ({marks})", rows)


def _last_id(model: Model) -> int | None:
    if (counter := model._meta.auto_field) is None:
        return None
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute(
                "SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [model._meta.db_table]
            )
        else:
            cursor.execute(
                "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))",
                [model._meta.db_table, counter.column],
            )
        return cursor.fetchone()[0]


def set_last_id(model: Model, table: Table) -> None:
    """So that no id is given out twice: frames name their gateway by id after it is deleted."""
    if not table.last_id or (counter := model._meta.auto_field) is None:
        return
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table.name])
            cursor.execute(
                "INSERT INTO sqlite_sequence VALUES (%s, %s)", [table.name, table.last_id]
            )
        else:
            cursor.execute(
                "SELECT setval(pg_get_serial_sequence(%s, %s), %s)",
                [table.name, counter.column, table.last_id],
            )
