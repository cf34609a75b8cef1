"""Which of the defaults that an upgrade changes matter to a site, and why."""

import re
from collections.abc import Collection

_CONCERNS = (
    # The default's name, a word in the site's configuration that it takes, and the reason.
    (r"JOB_DEFAULT_REQUESTMEMORY", "",
     "Each job without request_memory asks for this, and may be held if it uses more."),
    (r"JOB_DEFAULT_\w+", "", "It applies to each job that doesn't set its own."),
    (r"SEC_CLAIMTOBE_\w+", "CLAIMTOBE", "You use CLAIMTOBE."),
    (r"(?:ALLOW|DENY)_\w+|SEC_(?:DEFAULT|READ|WRITE|DAEMON|CLIENT)_\w+", "",
     "It decides who may use the pool."),
    (r"START|RANK|PREEMPT\w*|(?:WANT_)?(?:SUSPEND|VACATE)|SYSTEM_PERIODIC_\w+", "",
     "It decides which jobs run."),
    (r"MODIFY_REQUEST_EXPR_\w+", "", "It sets the size of each dynamic slot."),
    (r"SYSTEM_(?:IMMUTABLE|SECURE|PROTECTED)_JOB_ATTRS", r"JOB_TRANSFORM_\w+",
     "It limits what may be changed in a job, and you have job transforms."),
)  # fmt: skip
"""The weightiest first."""
_NO_FEATURE = frozenset(
    """ALLOW COLLECTOR CONDOR DEFAULT DENY ENABLE JOB MASTER MAX MIN NEGOTIATOR NUM SCHEDD SEC SHADOW
    STARTD STARTER SUBMIT SYSTEM TRANSFER USE WANT""".split()  # noqa: SIM905
)
"""First words that too many settings share."""


def relevance(name: str, names: Collection[str], words: Collection[str]) -> tuple[int, str]:
    """Its rank, and why it matters or nothing. The site sets `names`, and its values hold `words`."""
    if f"$({name}" in words:
        return 0, "Your configuration builds on it."
    if name not in names:
        for rank, (pattern, sign, why) in enumerate(_CONCERNS, 1):
            if re.fullmatch(pattern, name) and (
                not sign or any(re.fullmatch(sign, w) for w in (*names, *words))
            ):
                return rank, why
        feature = name.partition("_")[0]
        if feature not in _NO_FEATURE and any(one.partition("_")[0] == feature for one in (*names, *words)):
            return len(_CONCERNS) + 1, f"Your configuration uses {feature}."
    return len(_CONCERNS) + 2, ""
