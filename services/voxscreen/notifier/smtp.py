"""Handing one message to the mail server, and telling what its answer means."""

import asyncio
import ssl
from contextlib import closing, suppress
from email.message import EmailMessage
from email.policy import SMTP

import aiosmtplib

from voxscreen.notifier.delivering import NotDelivered
from voxscreen.runtime.settings import Settings

# For everything before the message itself. Giving up there costs nothing but another attempt.
OPENING_S = 60
# RFC 5321, 4.5.3.2.6: a server may take ten minutes to confirm, and a client that leaves sooner sends twice.
CONFIRMATION_S = 600
_QUIT_S = 2
# Long lines stay whole, so that a link is not broken by quoted-printable wrapping.
POLICY = SMTP.clone(max_line_length=998, cte_type="7bit")
_REFUSED = {
    aiosmtplib.SMTPAuthenticationError: "the user name and password",
    aiosmtplib.SMTPSenderRefused: "the sender",
    aiosmtplib.SMTPRecipientRefused: "the recipient",
    aiosmtplib.SMTPDataError: "the message",
}


def _refusal(error: aiosmtplib.SMTPResponseException) -> NotDelivered:
    """The server's own words are left out, since they often quote an address."""
    return NotDelivered(
        f"the mail server refused {_REFUSED.get(type(error), 'the connection')} ({error.code})",
        final=500 <= error.code < 600,
        affects_all=not isinstance(error, aiosmtplib.SMTPRecipientRefused | aiosmtplib.SMTPDataError),
    )


def _obstacle(error: Exception) -> NotDelivered:
    if isinstance(error, TimeoutError):
        cause = "did not answer in time"
    elif isinstance(error.__cause__ or error, ssl.SSLCertVerificationError):
        cause = "has a certificate that is not trusted, or is for another name"
    elif isinstance(error.__cause__ or error, ssl.SSLError):
        cause = "did not agree on TLS: check VOXSCREEN_SMTP_SECURITY"
    elif isinstance(error, OSError):
        cause = "could not be reached, or hung up"
    else:
        cause = "does not offer the STARTTLS or the login that the settings ask for"
    return NotDelivered(f"the mail server {cause}", affects_all=True)


async def _open(server: aiosmtplib.SMTP, sender: str, recipient: str) -> None:
    await server.connect()
    if (sender + recipient).isascii():
        await server.mail(sender)
    else:
        await server.ehlo()
        if not server.supports_extension("smtputf8"):
            raise NotDelivered("the mail server takes no address outside ASCII", final=True)
        await server.mail(sender, options=["SMTPUTF8"], encoding="utf-8")
    await server.rcpt(recipient, encoding="utf-8")


async def _hand_over(server: aiosmtplib.SMTP, content: bytes) -> None:
    try:
        async with asyncio.timeout(CONFIRMATION_S):
            await server.data(content)
    except OSError:
        cause = "the mail server did not confirm the message, which may have arrived"
        raise NotDelivered(cause, unconfirmed=True) from None


async def submit(settings: Settings, tls: ssl.SSLContext, message: EmailMessage) -> None:
    """Returns once the server has accepted the message. Raises NotDelivered."""
    sender, recipient = (message[name].addresses[0] for name in ("From", "To"))
    password = settings.smtp_password.get_secret_value() if settings.smtp_password else None
    server = aiosmtplib.SMTP(
        hostname=settings.smtp_host,
        port=settings.smtp_port,
        username=settings.smtp_user,
        password=password,
        # Naming ourselves spares a DNS look-up on every connection.
        local_hostname=sender.domain if sender.domain.isascii() else "localhost",
        use_tls=settings.smtp_security == "tls",
        start_tls=settings.smtp_security == "starttls",
        tls_context=tls,
        timeout=None,
    )
    international = not (sender.addr_spec + recipient.addr_spec).isascii()
    content = message.as_bytes(policy=POLICY.clone(utf8=international))
    with closing(server):
        try:
            async with asyncio.timeout(OPENING_S):
                await _open(server, sender.addr_spec, recipient.addr_spec)
            await _hand_over(server, content)
        except aiosmtplib.SMTPResponseException as error:
            raise _refusal(error) from None
        except (aiosmtplib.SMTPException, OSError) as error:
            raise _obstacle(error) from None
        # The message is the server's now, whatever it says to this.
        with suppress(aiosmtplib.SMTPException, OSError):
            async with asyncio.timeout(_QUIT_S):
                await server.quit()
