from support.model_server import stand_in

import hitherto


def transcript(number):
    return (
        f"chat {number}.txt",
        f"Ada: {f'Drawer {number} holds a key. ' * 1000}\nMara: So it does.\n".encode(),
    )


def test_past_the_threshold_the_short_chats_of_one_import_wait_for_a_go_ahead():
    with hitherto.open(None, model=stand_in) as library:
        library.configure(approval_tokens=20_000)
        chats = library.import_files(map(transcript, range(6))).chats
        for chat in chats:
            chat.end_scene(chat.message_at(-1).id)
        first, *_, built, resumed = chats
        assert [chat.queue.status().hold for chat in (first, built, resumed)] == [
            None,
            *["needs approval"] * 2,
        ]

        resumed.queue.resume()
        assert resumed.queue.status().hold is None
        assert built.build().written == 1
        built.end_scene(built.append("user", "And then?").id)
        assert built.queue.status().hold is None
