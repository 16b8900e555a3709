"""Families of things among which one picks: knowing that two names are rivals shows that one can replace the other."""

from __future__ import annotations

from memnotes.remember.extract.rules.words import wordset

# The key is the word that people use for the family.
_FAMILIES = {
    "editor": "vim neovim nvim emacs vscode sublime zed helix intellij pycharm webstorm nano xcode eclipse",
    "shell": "bash zsh nushell powershell",
    "os": "windows macos linux ubuntu debian fedora arch nixos freebsd manjaro centos rhel opensuse",
    "browser": "chrome firefox safari vivaldi chromium",
    "phone": "iphone pixel galaxy android oneplus fairphone samsung",
    "laptop": "macbook thinkpad xps chromebook zenbook mac dell",
    "car": "toyota honda ford tesla subaru volvo bmw audi mazda nissan kia hyundai skoda vw volkswagen prius corolla",
    "database": "postgres postgresql mysql mariadb sqlite mongodb mongo dynamodb oracle cassandra cockroachdb",
    "warehouse": "snowflake bigquery redshift clickhouse databricks duckdb",
    "cache": "redis memcached valkey",
    "queue": "kafka rabbitmq sqs nats celery sidekiq",
    "hosting": "aws gcp azure heroku vercel netlify hetzner digitalocean cloudflare linode fly.io",
    "ci": "jenkins gha circleci travis buildkite teamcity",
    "forge": "github gitlab bitbucket gitea codeberg",
    "package": "npm yarn pnpm bun pip poetry uv pipenv conda",
    "test": "jest vitest mocha jasmine pytest unittest rspec minitest junit",
    "e2e": "cypress playwright selenium puppeteer",
    "bundler": "webpack vite rollup esbuild parcel gradle maven bazel cmake",
    "linter": "eslint biome ruff flake8 pylint prettier",
    "frontend": "react vue angular svelte sveltekit next.js nextjs nuxt htmx ember jquery flutter",
    "backend": "django flask fastapi rails laravel nestjs phoenix symfony",
    "styling": "tailwind bootstrap sass",
    "language": "python java javascript typescript rust golang kotlin swift ruby php scala elixir haskell c# c++",
    "runtime": "node node.js nodejs deno",
    "infrastructure": "terraform pulumi ansible cloudformation opentofu",
    "container": "docker podman kubernetes k8s nomad",
    "tracker": "jira trello asana youtrack clickup",
    "chat": "slack discord mattermost zulip",
    "notes": "obsidian notion evernote logseq onenote confluence",
    "monitoring": "datadog grafana prometheus sentry splunk",
    "payment": "stripe paypal adyen braintree",
    "spreadsheet": "excel libreoffice airtable",
    "design": "figma penpot photoshop gimp inkscape canva",
    "proxy": "nginx caddy traefik haproxy",
    "mail": "gmail fastmail protonmail thunderbird",
    "engine": "unity unreal godot",
    "music": "spotify tidal deezer",
    "password": "1password bitwarden lastpass keepass",
}
FAMILY_OF = {name: family for family, names in _FAMILIES.items() for name in wordset(names)}
PRODUCTS = frozenset(FAMILY_OF)
