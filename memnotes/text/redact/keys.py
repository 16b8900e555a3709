"""Secrets that show what they are: providers' keys, private keys, and text marked as private."""

from __future__ import annotations

from binascii import a2b_base64
from functools import partial

from memnotes.text.redact.rule import Rule, Spans, has_digit, is_generated, pattern_rule, regex

# A key starts a word, or follows an escaped line break or space, as in JSON and URLs.
_WORD_START = r"(?:(?<![\w-])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
_KEY_START = rf"(?:{_WORD_START}|(?<=[A-Z]_)|(?<=\s[-_]))"
# A key has a digit or a capital, which "sk-learn-compatible-estimators" has not.
_NOT_WORDS = r"(?=[\w-]{0,60}[0-9A-Z])"
_SAMPLE_KEY = r"(?i)[_-]x{12,}$|[_-]your[_-]"

# Prefixes that are followed by at least 20 letters, digits, hyphens and underscores.
_PREFIXES = {
    "1Password": "ops_eyJ",
    "Adobe": "p8e-",
    "Atlassian": "ATATT3 ATCTT3",
    "Brevo": "xkeysib-",
    "Buildkite": "bkua_",
    "CircleCI": "CCIPAT_",
    "Clojars": "CLOJARS_",
    "DigitalOcean": "dop_v1_ doo_v1_ dor_v1_",
    "Docker": "dckr_pat_ dckr_oat_",
    "Figma": "figd_",
    "GitHub": "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_",
    "GitLab": "GR1348941",
    "Google": "GOCSPX- ya29. 1//0",
    "Grafana": "glsa_ glc_eyJ eyJrIjoi",
    "HashiCorp": "hvs. hvb. hvr.",
    "Heroku": "HRKU-",
    "HubSpot": "pat-na1- pat-eu1-",
    "LangSmith": "lsv2_pt_ lsv2_sk_",
    "Netlify": "nfp_",
    "New Relic": "NRAK- NRII-",
    "NVIDIA": "nvapi-",
    "OpenShift": "sha256~",
    "PlanetScale": "pscale_tkn_ pscale_pw_ pscale_oauth_",
    "Postman": "PMAK-",
    "Pulumi": "pul-",
    "PyPI": "pypi-Ag",
    "RubyGems": "rubygems_",
    "Sentry": "sntrys_ sntryu_",
    "Shopify": "shpat_ shpss_ shpca_ shppa_",
    "Sonar": "sqp_ squ_ sqa_",
    "Sourcegraph": "sgp_",
    "Square": "sq0atp- sq0csp-",
    "Supabase": "sbp_ sb_secret_",
    "Tailscale": "tskey-",
    "Tavily": "tvly-",
}
# Keys of a stricter shape, by their cues.
_SHAPES = {
    "sk-": rf"sk-(?:ant|proj|or|svcacct|admin)-{_NOT_WORDS}[\w-]{{12,}}"
    r"|sk-(?:[a-z]{2,8}-)?[A-Za-z0-9]{20}[\w-]*",
    "k_live_ k_test_ k_prod_ whsec_": r"(?:[sr]k_(?:live|test|prod)|whsec)_[A-Za-z0-9]{16,}",
    "glpat- glrt- gldt- glptt- glcbt- glft- gloas- glsoat- glagent- glimt- glffct-": (
        rf"gl(?:pat|rt|dt|ptt|cbt|ft|oas|soat|agent|imt|ffct)-{_NOT_WORDS}[\w-]{{16,}}"
        r"(?:\.\w\w\.\w{9}\b)?"
    ),
    "pplx- xai-": r"(?:pplx|xai)-[A-Za-z0-9]{32,}",
    "xox xapp-": r"(?:xox[a-z]|xapp)-\d[A-Za-z0-9-]{9,}",
    "akia asia abia acca ltai": r"(?:A(?:KIA|SIA|BIA|CCA)[A-Z0-9]{16}|LTAI[A-Za-z0-9]{16,20})\b",
    "aiza akcp cmvmd": r"(?:AIza|AKCp|cmVmd)[\w-]{30,}",
    "absk bedrock-api-key- eaa": r"(?:ABSK|bedrock-api-key-|EAA[A-Z])[\w+/=-]{56,}",
    "a3-": r"A3(?:-[A-Z0-9]{5,11}){5,6}",  # 1Password
    "v1.0-": r"v1\.0-[a-f0-9]{24}-[a-f0-9]{100,}",  # Cloudflare
    "sk": r"SK[a-f0-9]{32}\b|c?sk[_-][a-z0-9]{40,}",  # Twilio, and others
    ":apa91b": r"[\w-]{11,22}:APA91b[\w-]{100,}",  # Firebase
    "hf_ npm_ gsk_ r8_ lin_api_ ntn_": r"(?:hf|npm|gsk|r8|lin_api|ntn)_[A-Za-z0-9]{30,}",
    "dapi key-": r"(?:dapi|key-)[a-f0-9]{32}\b(?:-\d)?",
    "-us": r"[a-f0-9]{32}-us\d\d?\b",  # Mailchimp
    "sg.": r"SG\.[\w-]{16,40}\.[\w-]{20,}",  # SendGrid
    "dp.": r"dp\.(?:pt|st|sa|ct)\.(?:[\w-]{1,35}\.)?[A-Za-z0-9]{40,}",  # Doppler
    ".atlasv1.": r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{40,}",  # Terraform Cloud
    "q~": r"[\w.~-]{3}\dQ~[\w.~-]{30,}",  # Microsoft Entra
    "age-secret-key-": r"AGE-SECRET-KEY-1[A-Z0-9]{40,}",
    ":aa": r"(?:bot)?\d{8,10}:AA[\w-]{30,}",  # Telegram
}
# Most providers now write a key as a short name, an underscore and a long random tail.
_RANDOM_TAIL = r"_([A-Za-z0-9]{32,}+)[\w-]*+"
_NAME_BEFORE_TAIL = r"(?a)(?:(?<=\\[nrt])|(?<![\w\\/-]))[a-z][a-z0-9]{1,9}(?:_[A-Za-z0-9]{1,8})?$"
# Others join an id and a long random tail with a dot, as Discord, Airtable and Dynatrace do.
_DOTTED_TAIL = r"(?a)\.([\w-]{27,}+)"
_ID_BEFORE_TAIL = r"""(?ax)
    (?: (?<=\\[nrt]) | (?<![\w./@\\-]) ) (?:\w{1,8}\.)? ([A-Za-z0-9]{17,30}) (?:\.[\w-]{6})? $
"""
# An AWS secret has no shape of its own, but often follows its id.
_AFTER_AWS_ID = r"""A[KS]IA[A-Z0-9]{16}[\s,:;|"']{1,8}([A-Za-z0-9+/]{40})(?![\w+/])"""

_JWT = rf"(?a){_WORD_START}(eyJ[\w-]{{8,}}+\.[\w-]{{8,}}+(?:\.[\w-]++){{0,3}})"
_PASSWORD_HASH = r"\$(?:2[abxy]|argon2(?:id|i|d)|apr1|[156y])\$[\w./+=,$-]{28,}+"

_PRIVATE_TAG = r"(?i)(?:<|&lt;)(/?)private(?:\s++[\w-]++=[^<>\n]{0,200})?\s*+(?:>|&gt;)"

_KEY_EDGE = r"-----(BEGIN|END) [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
# What may stand between a key's lines: escapes, quotes, line numbers and the marks of a transcript.
_KEY_GAP = r"""(?:\\[nr]|[\s>!"',#]|\d{1,6}[\t→])*+"""
_KEY_LINE = r"(?:[\w+/=]{16,}+|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,80})"
_SHORT_LAST_LINE = r"(?:\r?\n|\\n)[\w+/=]++(?![^\r\n\\])"
_KEY_BODY = rf"(?:{_KEY_GAP}{_KEY_LINE})++(?:{_SHORT_LAST_LINE})?"
_KEY_BODY_BACKWARDS = r"\s*+[\w+/=]++(?:\s++[\w+/=]{40,}+)++"
_HOLDS_BASE64 = r"[A-Za-z0-9+/]{16}|^\s*+[\w+/=]++\s*+$"
_ENCODED_PEM = r"LS0tLS1CRUdJTi[A-Za-z0-9+/]{42,}+=*+"
_PUTTY_KEY = r"Private-Lines: \d++\s++((?:[\w+/=]{20,}+\s++)*[\w+/=]{4,}+(?!-))"


def _find_keys(pattern: str, text: str) -> Spans:
    for match in regex(f"(?a){_KEY_START}(?:{pattern})").finditer(text):
        if not regex(_SAMPLE_KEY).search(match[0]):
            yield match.span()


def _prefix_rule(prefixes: str) -> Rule:
    any_prefix = "|".join(prefixes.replace(".", r"\.").split())
    pattern = rf"(?:{any_prefix}){_NOT_WORDS}[\w-]{{20,}}"
    return Rule("API key", prefixes.lower(), partial(_find_keys, pattern))


def _find_keys_of_any_provider(text: str) -> Spans:
    """Require both cases in the tail, since a name and a hash is more often a file or an id."""
    for match in regex(_RANDOM_TAIL).finditer(text):
        tail = match[1]
        has_both_cases = not (tail.islower() or tail.isupper())
        if has_both_cases and has_digit(tail) and is_generated(tail):
            name = regex(_NAME_BEFORE_TAIL).search(text, max(0, match.start() - 20), match.start())
            if name:
                yield name.start(), match.end()


def _find_dotted_keys(text: str) -> Spans:
    """Require a random id that is no hash, so that the names of hosts, classes and files stay."""
    for tail in regex(_DOTTED_TAIL).finditer(text):
        key_id = regex(_ID_BEFORE_TAIL).search(text, max(0, tail.start() - 50), tail.start())
        if not key_id or regex(r"[a-z\d]+|[A-F\d]+").fullmatch(key_id[1]):
            continue
        if is_generated(key_id[1]) and is_generated(tail[1]):
            yield key_id.start(), tail.end()


def _find_private_text(text: str) -> Spans:
    """Find what is between `<private>` tags, which may nest. An unclosed one hides the rest."""
    depth = start = 0
    for tag in regex(_PRIVATE_TAG).finditer(text):
        is_opening = not tag[1]
        if is_opening:
            if not depth:
                start = tag.start()
            depth += 1
        elif depth:
            depth -= 1
            if not depth:
                yield start, tag.end()
    if depth:
        yield start, len(text)


def _find_private_keys(text: str) -> Spans:
    """Find whole PEM blocks, and the lines of base64 beside the one edge of a block that is cut."""
    previous = None
    for edge in regex(_KEY_EDGE).finditer(text):
        since_previous = text[previous.end() if previous else 0 : edge.start()]
        if edge[1] == "BEGIN":
            if body := regex(_KEY_BODY).match(text, edge.end()):
                yield edge.start(), body.end()
        elif previous and previous[1] == "BEGIN":
            if regex(_HOLDS_BASE64).search(since_previous):
                yield previous.start(), edge.end()
        elif body := regex(_KEY_BODY_BACKWARDS).match(since_previous[::-1]):
            yield edge.start() - body.end(), edge.end()
        previous = edge


def _find_encoded_private_keys(text: str) -> Spans:
    """Find a PEM block in base64, as Kubernetes and CI variables hold it. Certificates stay."""
    for match in regex(_ENCODED_PEM).finditer(text):
        if b"PRIVATE KEY" in a2b_base64(match[0][:56]):
            yield match.span()


RULES = [
    Rule("private text", "<private &lt;private", _find_private_text),
    Rule("private key", "key---- block----", _find_private_keys),
    Rule("private key", "ls0tls1crudjti", _find_encoded_private_keys),
    pattern_rule("private key", "private-lines:", _PUTTY_KEY),
    *map(_prefix_rule, _PREFIXES.values()),
    *(Rule("API key", cues, partial(_find_keys, shape)) for cues, shape in _SHAPES.items()),
    Rule("API key", "_", _find_keys_of_any_provider),
    Rule("API key", ".", _find_dotted_keys),
    pattern_rule("API key", "akia asia", _AFTER_AWS_ID),
    pattern_rule("JWT", "eyj", _JWT),
    pattern_rule("password hash", "$", _PASSWORD_HASH),
]
