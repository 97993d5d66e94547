"""Which of two nodes with one name is heard."""

import pytest

from torquelab.remote.senders import Senders


@pytest.fixture
def senders():
    senders = Senders()
    senders.note_answer("pd", "first", 0.0)
    senders.note_question(1.0)
    return senders


def test_a_restarted_node_takes_over_once_it_alone_has_answered_for_a_while(senders):
    assert [senders.admits("pd", "restarted", now) for now in (5.0, 5.4, 5.5)] == [0, 0, 1]


def test_a_stall_of_the_machine_does_not_hand_the_robot_to_a_twin_heard_first_after_it(senders):
    assert not senders.admits("pd", "twin", 60.0)
    assert senders.admits("pd", "first", 60.0)


def test_a_stall_of_the_first_node_hands_the_robot_to_a_known_twin_only_after_long(senders):
    assert not senders.admits("pd", "twin", 1.0)
    senders.note_answer("pd", "first", 1.0)
    senders.note_question(2.0)
    assert [senders.admits("pd", "twin", now) for now in (2.0, 11.0, 12.0)] == [0, 0, 1]
