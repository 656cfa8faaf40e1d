calls = []


def count():
    calls.append(None)
    return len(calls)
