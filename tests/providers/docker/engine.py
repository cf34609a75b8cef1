"""What Docker holds of the pools of a run."""

import json

from chaos.providers.docker import labels


def records(folder):
    return [json.loads(path.read_text()) for path in sorted(folder.glob("*/case.json"))]


def still_in_docker(folder):
    tags = {record["tag"] for record in records(folder)}
    assert tags
    return tags & {found.tag for found in labels.labelled()}
