from tenacity import Retrying, retry_if_result, stop_after_delay, wait_fixed


def eventually(look, seconds=60):
    """The first true thing that `look` returns."""
    wait, stop = wait_fixed(0.05), stop_after_delay(seconds)
    return Retrying(retry=retry_if_result(lambda seen: not seen), wait=wait, stop=stop)(look)
