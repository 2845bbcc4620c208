"""Writes a small database of made-up advisories: advisories.py osv|GRYPE FOLDER ECOSYSTEM:PACKAGE:SEVERITY...

Each advisory is called GHSA-PACKAGE, and holds for every version below 9.0.0.
"""

import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

FIXED = "9.0.0"
# grype's names for an ecosystem and for the format of its versions.
GRYPE_NAMES = {"npm": ("npm", "semver"), "PyPI": ("python", "python"), "Go": ("go-module", "go")}


def write_osv(folder, advisories):
    for ecosystem in {ecosystem for ecosystem, _, _ in advisories}:
        archive = folder / "osv-scanner" / ecosystem / "all.zip"
        archive.parent.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(archive, "w") as records:
            for number, (own, package, severity) in enumerate(advisories):
                if own == ecosystem:
                    records.writestr(f"{number}.json", json.dumps(osv_record(ecosystem, package, severity)))


def osv_record(ecosystem, package, severity):
    versions = {
        "type": "ECOSYSTEM" if ecosystem == "PyPI" else "SEMVER",
        "events": [{"introduced": "0"}, {"fixed": FIXED}],
    }
    return {
        "id": f"GHSA-{package}",
        "modified": "2026-01-01T00:00:00Z",
        "summary": "Made up",
        "affected": [{"package": {"ecosystem": ecosystem, "name": package}, "ranges": [versions]}],
        "database_specific": {"severity": severity},
    }


def write_grype(grype, folder, advisories):
    """grype makes the tables when it imports an empty database, and the checksum when it imports the filled one."""
    settings = {
        "GRYPE_DB_CACHE_DIR": str(folder),
        "GRYPE_CHECK_FOR_APP_UPDATE": "false",
        "GRYPE_DB_AUTO_UPDATE": "false",
        "GRYPE_DB_VALIDATE_AGE": "false",
    }
    with tempfile.TemporaryDirectory() as home:
        draft = Path(home) / "vulnerability.db"

        def load():
            subprocess.run([grype, "db", "import", draft], check=True, env={**os.environ, **settings, "HOME": home})

        with sqlite3.connect(draft) as database:
            database.execute("create table db_metadata (build_timestamp datetime, model int, revision int, addition int)")
            database.execute("insert into db_metadata values ('2026-01-01 00:00:00+00:00', 6, 1, 0)")
        load()
        draft.write_bytes((folder / "6" / "vulnerability.db").read_bytes())
        database = sqlite3.connect(draft)
        database.execute("insert into providers (id) values ('github')")
        for advisory in advisories:
            add_to_grype(database, *advisory)
        database.commit()
        database.close()
        load()


def add_to_grype(database, ecosystem, package, severity):
    def insert(table, **row):
        marks = ", ".join("?" * len(row))
        return database.execute(f"insert into {table} ({', '.join(row)}) values ({marks})", [*row.values()]).lastrowid

    name = f"GHSA-{package}"
    kind, scheme = GRYPE_NAMES[ecosystem]
    about = {"id": name, "description": "Made up", "severities": [{"scheme": "CHML", "value": severity.lower()}]}
    versions = {"version": {"type": scheme, "constraint": f"<{FIXED}"}, "fix": {"version": FIXED, "state": "fixed"}}
    advisory = insert(
        "vulnerability_handles",
        name=name,
        status="active",
        provider_id="github",
        blob_id=insert("blobs", value=json.dumps(about)),
    )
    insert(
        "affected_package_handles",
        vulnerability_id=advisory,
        package_id=insert("packages", ecosystem=kind, name=package),
        blob_id=insert("blobs", value=json.dumps({"ranges": [versions]})),
    )


if __name__ == "__main__":
    tool, destination, *given = sys.argv[1:]
    parsed = [tuple(advisory.split(":")) for advisory in given]
    if tool == "osv":
        write_osv(Path(destination), parsed)
    else:
        write_grype(tool, Path(destination), parsed)
