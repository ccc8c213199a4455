from stand_ins.audience import HARMFUL, live


def test_reception_rises_against_a_frozen_copy_and_the_harmful_skill_is_proposed_for_retirement():
    frozen, learning = (live(8, 0, hears=learns, reflects=learns, rounds=1) for learns in (False, True))
    assert frozen.scores[0] == learning.scores[0]
    assert learning.mean(slice(-3, None)) > frozen.mean(slice(-3, None)) + 1
    assert f"Retire the skill {HARMFUL}" in [title for _, title in learning.proposals]
