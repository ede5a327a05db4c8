"""A client that stays connected gets back what it gives up."""

import generate
from trial import Trial

import rig


def test_destroyed_plans_take_their_windows_and_filters_with_them(service, random):
    """Only shared memory is used, since libfftd keeps its staging buffers on purpose."""
    with service.connect() as client:
        for family in generate.FAMILIES.values():
            for case in generate.cases(random, family, 2):
                trial = Trial(client, random, case, shared=True)
                trial.run()
                trial.close()
        rig.eventually(service.is_empty)
