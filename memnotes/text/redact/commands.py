"""Secrets that are known by their place: in a URL, an HTTP header, a command or SQL."""

from __future__ import annotations

from memnotes.text.redact.rule import Rule, pattern_rule

# The password may hold `/`, `:` and `@`, but is not a port.
_URL_PASSWORD = r"""(?x)
    ://[^\s:/?#"'<>]*+ : (?! \d{1,5}[/?#,] | x-oauth-basic@ )
    ( (?: [^\s"'<>:/] | :(?!//) | /(?!/) ){1,256} ) @(?=[\w\[])
"""
_URL_TOKEN = r"://((?=[A-Za-z_-]{0,40}\d)[\w-]{20,}+)(?::(?:x-oauth-basic)?)?@"
_URL_SIGNATURE = r"(?i)[?&](?:sig|(?:x-amz-|x-goog-)?signature)=([\w%+/=-]{20,})"
_WEBHOOK = r"""(?x)
    (?: hooks\.slack\.com/(?:services|workflows|triggers)
      | discord(?:app)?\.com/api/webhooks
      | webhook\.office\.com/webhookb2
    ) / ([\w/@-]{20,})
"""
_GO_DATA_SOURCE = r"""\w:([^\s:"'`]{1,100})@(?:tcp|unix)\("""
_PGPASS_LINE = r""":5432:[\w*-]{1,63}:[\w*-]{1,63}:([^\s"']++)"""

_AUTHORIZATION = r"""(?ix)
      authorization [\\"'\]\ ]{0,4} [:=,] [\\"'\ ]{0,4}
      (?: (?:bearer|basic|token|bot|api-?key|key|ssws|oauth|negotiate|ntlm) \ ++ ([\w.~+/=:-]{6,}+)
        | ( (?=[a-z._-]{0,60}\d) [\w.~+/=-]{20,}+ ) )
    | \bbearer \ ++ ( (?=[a-z._-]{0,60}\d) [\w.~+/=-]{16,}+ )
"""
_COOKIE = r"""(?ix)
    cookie (?: ["']?:\ ? | \  ) ["']?
    ( [\w.-]{1,60}=[^\s;"'\\]{8,}+ (?: ;\ ?[\w.-]++=[^\s;"'\\]*+ )*+ )
"""
_LOGIN_CALL = r"""(?x)
    (?: [Aa]uth (?:\ ?=\ ?)? | \.login | Credentials? )
    \( ["'][^"'\n]{1,80}["'] ,\ ? ["']([^"'\n]{1,200})["'] \)
"""
# Many tools take a token as the only argument of `login`.
_LOGIN_TOKEN = r"\w login ((?=[A-Za-z._-]{0,30}\d)(?:\w{1,4}[._-])?[A-Za-z0-9]{24,}+)(?![\w.@/-])"
_SQL_IDENTIFIED_BY = r"""(?ix)
    identified \s (?:with\s\w{1,40}\s)? by \s
    (?: \\?["']([^"'\\\n]{1,200}) | ((?=[a-z_]{0,30}\d)\w++)(?=\s?;) )
"""

# More words of the same command, which may go on after a backslash at the end of a line.
_ARGUMENTS = r"(?:[^\n;|&`]|(?<=\\)\n|(?<! )[;&](?![ &])){0,300}?"
# One word of a shell, without its quotes.
_WORD = r"""(?:'([^'\n]++)|\\?"([^"\\\n]++)|([^\s"'`;|&<>-][^\s"'`;|]*+))"""
_NOT_PORTS = r"(?![\d.]++:\d)"
_READS_A_SECRET = (
    r"(?:sudo\s(?:-\w\s)?-\w?S|chpasswd"
    rf"|{_ARGUMENTS}(?:--password-stdin|--with-token|passwd --stdin|secret (?:set|put|create)))"
)
_LOGINS = "docker podman nerdctl buildah skopeo oras registry az oc cf"


def _after(programs: str, before_secret: str) -> Rule:
    """Make a rule for the word that follows `before_secret` in a call of one of the programs."""
    any_program = "|".join(programs.split())
    pattern = rf"\b(?:{any_program})\b{_ARGUMENTS}(?<=\s){before_secret}{_NOT_PORTS}{_WORD}"
    return pattern_rule("password in a command", programs.lower(), pattern)


def _in_command(cues: str, pattern: str) -> Rule:
    return pattern_rule("password in a command", cues, pattern)


def _user_and_password(programs: str, flags: str, separator: str) -> Rule:
    """Make a rule for one argument that holds a user's name, a separator and the password."""
    any_program = "|".join(programs.split())
    # These arguments may hold any sign, as a header or a URL does.
    arguments = r"(?:.|(?<=\\)\n){0,300}?"
    user = rf"""[ =]?["']?[^\s{separator}"']{{0,80}}{separator}"""
    password = r"""([^\s"'`]++)"""
    return _in_command(
        programs, rf"\b(?:{any_program}) {arguments}(?<= )(?:{flags}){user}{password}"
    )


RULES = [
    pattern_rule("password in a URL", "://", _URL_PASSWORD),
    pattern_rule("password in a URL", "@tcp( @unix(", _GO_DATA_SOURCE),
    pattern_rule("token in a URL", "://", _URL_TOKEN),
    pattern_rule("token in a URL", "sig= signature=", _URL_SIGNATURE),
    pattern_rule("webhook", "hooks.slack. /webhook", _WEBHOOK),
    pattern_rule("authorization header", "authorization bearer", _AUTHORIZATION),
    pattern_rule("cookie", "cookie", _COOKIE),
    pattern_rule("password or token", "auth login credential", _LOGIN_CALL),
    pattern_rule("password or token", "login", _LOGIN_TOKEN),
    pattern_rule("password or token", ":5432:", _PGPASS_LINE),
    pattern_rule("password in SQL", "identified", _SQL_IDENTIFIED_BY),
    _user_and_password("curl", "-[a-zA-Z]{0,4}u|-U|--user|--proxy-user", ":"),
    _user_and_password("http https xh", "-a|--auth", ":"),
    _user_and_password("smbclient rpcclient", "-U", "%"),
    _user_and_password("lftp", "-u", ","),
    _after("mysql mysqldump mysqladmin mysqlimport mysqlsh mariadb 7z 7za rar unrar", "-p"),
    _after(
        "mongo mongosh mongodump mongorestore mongoexport cqlsh twine unlock-keychain", "-p[ =]"
    ),
    _after("sqlcmd bcp zip unzip mosquitto_pub mosquitto_sub ipmitool", "-P ?"),
    _after("redis-cli valkey-cli", "(?:-a|AUTH|auth) "),
    _after("ldapsearch ldapadd ldapmodify ldapwhoami add-generic-password", "-w "),
    _after("ssh-keygen", "-[NP] "),
    _after("openssl", "(?:-k |pass:)"),
    _in_command("sshpass", rf"\bsshpass -p ?{_WORD}"),
    _in_command("login", rf"\b(?:{_LOGINS.replace(' ', '|')}) login{_ARGUMENTS} -p[ =]?{_WORD}"),
    _in_command(
        "htpasswd", rf"\bhtpasswd -(?=\w{{0,4}}b)(?:\w{{0,4}}n\w*+|\w++ \S++) \S++ {_WORD}"
    ),
    _in_command("secret", rf"\bsecret set{_ARGUMENTS} (?:-b|--body)[ =]{_WORD}"),
    _in_command(
        "secret", rf"\bsecrets?(?:[ :]set\b{_ARGUMENTS} |{_ARGUMENTS}-literal[ =])[\w.-]++={_WORD}"
    ),
    _in_command("sqlplus :thin:", r"(?:\bsqlplus (?:-\w )?|:thin:)\w{1,60}/([^\s@]++)"),
    _in_command(
        "net /user: wpa_ rabbitmqctl",
        r"(?:\bnet user(?= \S++ \S++ /)|wpa_passphrase|rabbitmqctl (?:add_user|change_password))"
        rf" \S++ (?!/){_WORD}|\bnet use {_ARGUMENTS}/user:\S++ (?!/){_WORD}",
    ),
    _in_command("securestring", rf"(?i)ConvertTo-SecureString (?:-\w++ ){{0,3}}{_WORD}"),
    _in_command(
        "sudo passw with-token secret",
        rf"""\b(?:echo|printf) (?:-n |["']?%s["']? )?{_WORD}["']? ?\| ?{_READS_A_SECRET}""",
    ),
]
