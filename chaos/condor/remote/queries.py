"""Asks the schedd, the collector and the startds, with the access point's own bindings."""

from typing import Any, Dict, Iterable, List, Sequence

from chaos.hosts.remote.serve import blocking_operation

try:
    import htcondor2 as htcondor
except ImportError:  # 23.0 and older
    import htcondor

Ads = List[Dict[str, Any]]


def _plain(ads: Iterable[Any], attributes: List[str]) -> Ads:
    rows = []
    for ad in ads:
        values = {name: ad.eval(name) for name in attributes if name in ad}
        # Undefined and error are enumerations, which an isinstance() would take for numbers.
        rows.append({name: value for name, value in values.items() if type(value) in (bool, int, float, str)})
    return rows


@blocking_operation
def queue(constraint: str, attributes: List[str]) -> Ads:
    return _plain(htcondor.Schedd().query(constraint, attributes), attributes)


@blocking_operation
def history(constraint: str, attributes: List[str]) -> Ads:
    return _plain(htcondor.Schedd().history(constraint, attributes, match=-1), attributes)


def _listed(flocks_to: Sequence[str], *query: Any) -> List[Any]:
    collectors = [htcondor.Collector(), *map(htcondor.Collector, flocks_to)]
    return [ad for collector in collectors for ad in collector.query(htcondor.AdTypes.Startd, *query)]


@blocking_operation
def slots(constraint: str, attributes: List[str], direct: bool, flocks_to: Sequence[str] = ()) -> Ads:
    ads = _listed(flocks_to, constraint, [*attributes, "MyAddress"])
    if direct:
        startds = sorted({ad["MyAddress"] for ad in ads if not ad.get("DynamicSlot")})
        ads = [
            ad
            for at in startds
            for ad in htcondor.Collector(at).query(htcondor.AdTypes.Startd, "true", attributes)
        ]
    return _plain(ads, attributes)


@blocking_operation
def matches(job: str, constraint: str, flocks_to: Sequence[str] = ()) -> Ads:
    rows = []
    for ad in htcondor.Schedd().query(job)[:1]:
        for slot in _listed(flocks_to, constraint):
            # a.matches(b) evaluates the requirements of b.
            told = {"Takes": bool(ad.matches(slot)), "Suits": bool(slot.matches(ad))}
            start = str(slot.lookup("Start")) if "Start" in slot else ""
            rows.append(dict(_plain([slot], ["Machine", "State"])[0], Start=start, **told))
    return rows
