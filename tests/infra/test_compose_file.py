"""What docker-compose.yml promises and only a Docker engine would act on."""

import re
import subprocess

import pytest
import yaml
from botocore.configloader import load_config

from tests.support.compose_file import ROOT, SERVICES, Loopback, read_compose
from voxscreen.clinic import privileges
from voxscreen.runtime.settings import Settings

# These tie the containers to each other.
WIRING = {
    "host",
    "port",
    "metrics_port",
    "data_dir",
    "secrets_dir",
    "keys_dir",
    "data_manager_url",
    "mail_trap",
}
SECRETS = {"smtp_password": "p" * 32, "token_keys": "t" * 32, "gateway_keys": "g" * 32}
SECRETS |= {"sealing_keys": "s" * 32, "backup_passphrase": "b" * 32, "oidc_client_secret": "o" * 32}
ONE_OFF = ("setup", "migrate", "operator")
AWS = {"database_url": "postgresql://db/x", "database_password": "p", "s3_bucket": "b", "s3_region": "r"}


@pytest.fixture(scope="module")
def containers():
    return read_compose()["services"]


def holders(containers, variable):
    return {name for name, service in containers.items() if service.get("environment", {}).get(variable)}


def test_only_the_front_door_is_published(containers):
    published = {
        (name, port.get("host_ip"), port["published"])
        for name, service in containers.items()
        for port in service.get("ports", ())
    }
    assert published == {("gateway", "127.0.0.1", "8000"), ("caddy", None, "80"), ("caddy", None, "443")}
    assert containers["caddy"]["profiles"] == ["tls"]


def test_every_container_is_unprivileged_and_every_server_is_watched(containers):
    for name, service in containers.items():
        assert service["cap_drop"] == ["ALL"], name
        # Prometheus's image and ours name their own users.
        assert service["image"] == "voxscreen" or name == "prometheus" or service["user"] != "root", name
        if name not in ONE_OFF:
            assert service["restart"] == "unless-stopped" and service["healthcheck"]["test"], name


def test_each_service_gets_only_the_secrets_that_it_needs():
    containers = read_compose(smtp_host="mail.clinic.example", **SECRETS)["services"]
    assert {name: {mount["source"] for mount in containers[name]["volumes"]} for name in SERVICES} == {
        name: {f"{name}-secrets"} for name in SERVICES
    }
    assert all(mount["read_only"] for name in SERVICES for mount in containers[name]["volumes"])
    assert holders(containers, "VOXSCREEN_SMTP_PASSWORD") == {"notifier"}
    assert holders(containers, "VOXSCREEN_OIDC_CLIENT_SECRET") == {"gateway"}
    assert holders(containers, "VOXSCREEN_TOKEN_KEYS") == {"gateway", "setup"}
    assert holders(containers, "VOXSCREEN_GATEWAY_KEYS") == {"gateway", "data-manager", "setup"}
    assert holders(containers, "VOXSCREEN_SEALING_KEYS") == {"gateway", "notifier", *ONE_OFF}
    assert holders(containers, "VOXSCREEN_BACKUP_PASSPHRASE") == {"operator"}


def test_no_audio_or_backup_reaches_swap_or_dockers_log(containers):
    for name in (*SERVICES, "operator"):
        assert containers[name]["memswap_limit"] == containers[name]["mem_limit"]
    assert containers["operator"]["logging"]["driver"] == "none"


def test_the_image_is_never_pulled_and_is_built_only_when_missing_or_asked_for(containers):
    assert {service["pull_policy"] for service in containers.values() if service["image"] == "voxscreen"} == {
        "never"
    }


def test_caddy_is_reached_over_ipv6_without_a_proxy():
    read = read_compose()
    assert any(read["networks"][name].get("enable_ipv6") for name in read["services"]["caddy"]["networks"])


def test_the_gateway_has_a_way_out_to_a_sign_on_provider():
    read = read_compose()
    assert not all(read["networks"][name].get("internal") for name in read["services"]["gateway"]["networks"])


def test_there_is_no_default_password(containers):
    for service in containers.values():
        for variable, value in service.get("environment", {}).items():
            assert not (value and re.search("(PASSWORD|SECRET_KEY|KEYS)$", variable)), variable


def test_every_setting_passes_through():
    # The database and the bucket are the bundled ones here, and the operator's in infra/aws/compose.yml.
    ours = {name for name in Settings.model_fields if not name.startswith(("database_", "s3_"))} - WIRING
    containers = read_compose(**dict.fromkeys(ours, "given"))["services"]
    passed = {
        variable.removeprefix("VOXSCREEN_").lower()
        for name in (*SERVICES, "operator")
        for variable, value in containers[name]["environment"].items()
        if value == "given"
    }
    assert passed == ours


def test_a_real_mail_server_does_not_inherit_mailpits_lack_of_tls():
    notifier = read_compose(smtp_host="mail.clinic.example")["services"]["notifier"]["environment"]
    assert not notifier["VOXSCREEN_SMTP_SECURITY"] and not notifier["VOXSCREEN_SMTP_PORT"]


@pytest.mark.parametrize(
    ("settings", "url"),
    [
        ({}, "http://localhost:8000"),
        ({"port": 8080}, "http://localhost:8080"),
        ({"domain": "voice.clinic.example"}, "https://voice.clinic.example"),
    ],
)
def test_links_follow_the_front_door(settings, url):
    containers = read_compose(**settings)["services"]
    assert {containers[name]["environment"]["VOXSCREEN_PUBLIC_URL"] for name in SERVICES} == {url}


def test_on_aws_the_bundled_servers_and_their_keys_are_gone():
    containers = read_compose(ROOT / "infra/aws/compose.yml", **AWS)["services"]
    assert not {"postgres", "minio", "mailpit"} & set(containers)
    assert not holders(containers, "VOXSCREEN_S3_ACCESS_KEY") | holders(
        containers, "VOXSCREEN_S3_ENDPOINT_URL"
    )
    assert {containers[name]["environment"]["VOXSCREEN_DATABASE_URL"] for name in SERVICES} == {
        AWS["database_url"]
    }
    assert holders(containers, "VOXSCREEN_DATABASE_PASSWORD") == set(ONE_OFF)


def test_on_aws_each_role_goes_to_its_services_alone(tmp_path, monkeypatch):
    def profiles():
        roles = read_compose(ROOT / "infra/aws/compose.yml", **AWS)["services"]["roles"]
        subprocess.run(Loopback(tmp_path).command("roles", roles), env=roles["environment"], check=True)
        found = {file.parent.name: load_config(file) for file in tmp_path.glob("*/aws_config")}
        return {name: config["profiles"]["default"] for name, config in found.items()}

    for name in ("READER_ROLE", "READER_SECRET", "WRITER_ROLE", "WRITER_SECRET"):
        monkeypatch.setenv(f"S3_{name}", name)
    assert {name: (given["role_arn"], given["external_id"]) for name, given in profiles().items()} == {
        "signal-worker-secrets": ("READER_ROLE", "READER_SECRET"),
        "data-manager-secrets": ("WRITER_ROLE", "WRITER_SECRET"),
        "storage-secrets": ("WRITER_ROLE", "WRITER_SECRET"),
    }
    monkeypatch.undo()
    assert profiles() == {}


@pytest.mark.parametrize(
    ("role", "service"), [("ReaderRole", "signal-worker"), ("WriterRole", "data-manager")]
)
def test_on_aws_the_store_allows_what_minio_does(role, service):
    resources = yaml.load((ROOT / "infra/aws/stack.yml").read_text(), yaml.BaseLoader)["Resources"]
    (policy,) = resources[role]["Properties"]["Policies"]
    allowed = [statement["Action"] for statement in policy["PolicyDocument"]["Statement"]]
    assert allowed == [privileges.BUCKET[service], privileges.OBJECTS[service]]
    assert "Policies" not in resources["Role"]["Properties"]


def test_the_operations_page_covers_each_alert():
    alerts = re.findall(r"alert: (\w+)", (ROOT / "infra/prometheus/alerts.yml").read_text())
    page = (ROOT / "docs/operations.md").read_text()
    assert alerts and [alert for alert in alerts if f"`{alert}`" not in page] == []
