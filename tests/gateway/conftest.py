import pytest
from pydantic import SecretStr

from tests.support.accounts import lenient  # noqa: F401
from tests.support.clinic import Caller, ok
from tests.support.oidc_provider import SECRET, Provider


@pytest.fixture(scope="session")
def _provider(in_process, tmp_path_factory):
    with Provider().running(
        tmp_path_factory.mktemp("provider"), in_process.deployment.context.settings.site
    ) as one:
        yield one


@pytest.fixture
def hospital(lenient, _provider):  # noqa: F811
    """The clinic in this process, with a real provider to sign on through."""
    return Hospital(lenient, _provider)


class Hospital:
    def __init__(self, clinic, provider):
        self.clinic, self.provider = clinic, provider
        provider.behaves()
        clinic.set(**provider.settings | {"oidc_client_secret": SecretStr(SECRET)})

    def step(self, name, **body):
        return self.clinic.nobody.post(f"/v1/auth/sign-on/{name}", json=body)

    def comes_back(self, subject):
        started = ok(self.step("start"))
        back = self.provider.logs_in(started["url"], subject)
        return {"attempt": started["attempt"], "code": back["code"], "state": back["state"]}

    def tries(self, subject):
        return self.step("finish", **self.comes_back(subject))

    def user_in(self, reply):
        tokens = ok(reply)["tokens"]
        user = Caller(
            self.clinic.url,
            tokens["access_token"],
            self.clinic.nobody.transport,
            refresh_token=tokens["refresh_token"],
        )
        account = ok(user.get("/v1/account"))
        user.id, user.email = account["id"], account["email"]
        return user

    def signs_on(self, subject):
        return self.user_in(self.tries(subject))
