"""What every provider must do, under the Role that ships."""

import pytest

from tests.providers import test_contract as contract


@pytest.fixture
def spec(request):
    return contract.spec_of(request, "KubernetesProvider")


globals().update({name: test for name, test in vars(contract).items() if name.startswith("test_")})
