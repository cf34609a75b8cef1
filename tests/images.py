"""Builds the tests' images side by side. A build beside running pools would starve their clocks."""

from chaos.model.errors import InputError
from chaos.pool.live import each
from chaos.providers.docker.build import can_bootstrap
from chaos.providers.docker.image import node_image
from chaos.providers.docker.machine import ensure_engine
from chaos.providers.docker.spec import DockerSpec
from chaos.providers.spec import load_pool
from tests.providers.existing.farm import PACKAGES

try:
    ensure_engine(print)
except InputError as error:
    print(f"{error}\nThe tests that need Docker will say so.")
else:
    can_bootstrap(print)  # only one apt-get can run at a time
    specs = [load_pool("default").docker, load_pool("next").docker, DockerSpec(packages=PACKAGES)]
    each(lambda spec: node_image(spec, 1, lambda line: line.startswith(" ") or print(line)), specs)
