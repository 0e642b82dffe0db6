import pytest

from bicrawl_lib.fetch.redirects import MAX_REDIRECTS, follow
from bicrawl_lib.fetch.responses import Response


def followed(onward, **options):
    """`onward` gives the headers of the redirect for a page's number and its cookie, or nothing for a page."""
    asked = []

    def get(url, sent):
        asked.append(number := int(url.rpartition("/")[2]))
        headers = onward(number, sent.get("Cookie"))
        return Response(url, 302 if headers else 200, headers or {}, b"")

    return follow("http://a.test/0", get, **options).status, asked


@pytest.mark.parametrize(("length", "status"), [(0, 200), (MAX_REDIRECTS, 200), (MAX_REDIRECTS + 1, 302)])
def test_redirects_are_followed_up_to_the_limit(length, status):
    found = followed(lambda number, _: number < length and {"location": f"/{number + 1}"})
    assert found == (status, list(range(min(length, MAX_REDIRECTS) + 1)))


def test_a_loop_ends_unless_a_new_cookie_may_open_it():
    assert followed(lambda number, _: {"location": f"/{1 - number}"}) == (302, [0, 1])
    assert followed(lambda _, cookie: not cookie and {"location": "/0", "set-cookie": "a=1"}) == (200, [0, 0])


def test_a_target_that_is_not_allowed_is_not_asked():
    assert followed(lambda *_: {"location": "/1"}, may_follow=lambda url: False) == (302, [0])
