"""Making a backup while the server runs, and loading one all or nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from django.conf import settings
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone
from filelock import FileLock

from locator.engine.errors import InputError
from sites.management.base import migrate

from . import tables
from .archive import Manifest, Reader, Writer


def back_up(file: IO[bytes]) -> Manifest:
    """The database as it is at one instant. It is not migrated first, nor changed in any way."""
    with _snapshot(), Writer(file) as writer:
        migrations = tables.applied_migrations()
        models = tables.models_at(tables.targets_for(migrations, "the database"))
        if not models:
            raise InputError(
                "the database is empty; are DFLWEB_DATA_DIR and DFLWEB_DATABASE_URL the server's?"
            )
        now = timezone.now().isoformat(timespec="seconds")
        manifest = Manifest(settings.VERSION, now, settings.SECRET_KEY, migrations, [])
        for model in models.values():
            table = tables.describe(model)
            writer.add_rows(table, tables.read(model, table))
            manifest.tables.append(table)
        writer.finish(manifest)
    return manifest


@contextmanager
def _snapshot() -> Iterator[None]:
    """A transaction that sees one state of the database and holds up no writer."""
    if connection.vendor == "sqlite":
        # Not `atomic`: our transactions take SQLite's write lock at once.
        connection.cursor().execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            connection.rollback()
    else:
        with transaction.atomic():
            connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield


def restore(file: IO[bytes]) -> Manifest:
    """Build the backup's own tables, fill them, and then migrate them to this version's."""
    reader = Reader(file)
    targets = tables.targets_for(reader.manifest.migrations, "the backup")
    with (
        FileLock(settings.DATA_DIR / "migrate.lock"),
        connection.constraint_checks_disabled(),  # SQLite can do this only outside a transaction.
        transaction.atomic(),
    ):
        _drop_unused_tables()
        executor = MigrationExecutor(connection)
        executor.migrate(targets, _plan(executor, targets))
        _load(reader, tables.models_at(targets))
    migrate()
    return reader.manifest


def _plan(executor: MigrationExecutor, targets: list[tables.Migration]) -> list:
    """Only forwards: to Django, a target below another of the same app means going back."""
    everything = executor.migration_plan(executor.loader.graph.leaf_nodes(), clean_start=True)
    return [step for step in everything if (step[0].app_label, step[0].name) in targets]


def _drop_unused_tables() -> None:
    """An installation that was only started has tables, and an owner whom nobody has claimed."""
    models = tables.models_at(tables.targets_for(tables.applied_migrations(), "the database"))
    if not models:
        return
    accounts = models["sites_user"]._base_manager.filter(is_unclaimed=False)
    if models["sites_site"]._base_manager.exists() or accounts.exists():
        raise InputError(
            "this installation has sites or accounts already; "
            "restore into a new DFLWEB_DATA_DIR or an empty database"
        )
    with connection.schema_editor() as editor:
        for name in models:
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(name)})
    MigrationRecorder(connection).flush()


def _load(reader: Reader, models: dict[str, tables.Model]) -> None:
    if connection.vendor == "postgresql":  # The migrations have made some immediate.
        connection.cursor().execute("SET CONSTRAINTS ALL DEFERRED")
    for table in reader.manifest.tables:
        if (model := models.get(table.name)) is None:
            continue  # Of a library that this version no longer uses.
        for rows in reader.parts(table):
            try:
                tables.insert(model, table, rows)
            except (DataError, IntegrityError) as error:
                reason = str(error).splitlines()[0]
                raise InputError(f"the database refuses a row of {table.name}: {reason}") from None
        tables.set_last_id(model, table)
    try:
        connection.check_constraints()
    except IntegrityError as error:
        raise InputError(f"the backup's rows disagree: {str(error).splitlines()[0]}") from None
