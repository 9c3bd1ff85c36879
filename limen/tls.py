"""Which certificates the client trusts, and why it refused one."""

import os
import ssl

from limen.errors import LimenError

# OpenSSL's X509_V_ERR codes for a chain that ends at no trusted certificate.
_UNKNOWN_SIGNER = {2, 18, 19, 20, 21}


def context() -> ssl.SSLContext:
    import httpx

    try:
        trusting = httpx.create_ssl_context()
    except OSError as error:
        raise LimenError(f"{_setting()} must hold certificates in PEM: {error}") from error
    # Python 3.13 would refuse an authority made by plain `openssl req -x509`, for its form alone.
    # Earlier versions, curl and browsers all take it.
    trusting.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return trusting


def distrust(error: BaseException | None) -> str | None:
    """Why a certificate was refused, if that is what caused `error`."""
    if error is None:
        return None
    if not isinstance(error, ssl.SSLCertVerificationError):
        return distrust(error.__cause__ or error.__context__)
    reason = error.verify_message.rstrip(".")
    if error.verify_code not in _UNKNOWN_SIGNER:
        return f"{reason}."
    if setting := _setting():
        return f"{reason}. {setting} lacks its signer, or the service sends only part of its chain."
    return f"{reason}. Set SSL_CERT_FILE to the certificate that signed it."


def _setting() -> str | None:
    names = "SSL_CERT_FILE", "SSL_CERT_DIR"
    return next((f"{name}={os.environ[name]}" for name in names if os.environ.get(name)), None)
