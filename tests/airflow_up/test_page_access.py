"""Who may see and change the corpus pages."""

import re

from deployed import Client

from airflow_up import OWN_PAGE, TABS

PAGES = [f"/bicrawl/{page}" for page in (*TABS, "export")]
CHANGES = {
    "/bicrawl/seeds": {"seeds": "refused.test"},
    "/bicrawl/verdict": {"site": "refused.test", "verdict": "blacklist"},
    "/bicrawl/mark": {"id": "1", "correct": "false"},
    "/bicrawl/edit": {"id": "1", "action": "reject"},
    "/bicrawl/export": {"split": "on"},
    "/bicrawl/start": {},
    "/bicrawl/stop": {},
    "/bicrawl/undo": {},
    "/bicrawl/files": {"source": "refused"},
    "/bicrawl/releases": {"name": "refused"},
    "/bicrawl/settings": {"delay": "9"},
    "/bicrawl/language-pairs": {"name": "lo-en", "action": "add"},
}


def test_no_corpus_page_answers_without_a_login(up):
    for headers in ({}, {"Cookie": "_token=of-another-home"}):
        for path in PAGES:
            answer = Client(up.url).get(path, headers=headers, allow_redirects=False)
            assert (answer.status_code, answer.text) == (303, "")
            assert answer.headers["location"].startswith("/auth/login?next=")
    for path, form in CHANGES.items():
        assert Client(up.url).post(path, data=form, headers=OWN_PAGE).status_code == 401


def test_changes_need_the_right_to_edit_and_a_form_of_our_own(up, db):
    guest = Client(up.url, up.home, "guest")
    for path in PAGES:
        answer = guest.get(path, allow_redirects=False)
        assert answer.status_code == 200 and not re.search(
            "Start crawling|Add seeds|Undo|Split|>Upload<|Make it|Add pair|>Save<", answer.text
        )
        assert "default-src 'none'" in answer.headers["content-security-policy"]
    for path, form in CHANGES.items():
        assert guest.post(path, data=form, headers=OWN_PAGE).status_code == 403
        for headers in ({}, {"Sec-Fetch-Site": "same-site"}, {"Origin": up.web.origin}, {"Origin": "null"}):
            assert up.api.post(path, data=form, headers=headers).status_code == 403
    assert not db.value("SELECT count(*) FROM sites")
    assert up.api.post("/bicrawl/seeds", data={"seeds": "a.test"}, headers={"Origin": up.url}).ok
