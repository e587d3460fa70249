version: "2"
linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - gocyclo
    - intrange
    - lll
    - misspell
    - nilerr
    - nilnil
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    depguard: # Imports run down only, and no service imports another. See docs/architecture.md.
      rules:
        product:
          list-mode: lax
          files: ["**/pkg/**", "**/services/**", "!$test"]
          deny:
            - pkg: github.com/muster/muster/itest
        wire:
          list-mode: lax
          files: ["**/pkg/wire/**", "!$test"]
          allow:
            - github.com/muster/muster/pkg/wire
          deny:
            - pkg: github.com/muster/muster/pkg
        pkg:
          list-mode: lax
          files: ["**/pkg/**", "!$test"]
          deny:
            - pkg: github.com/muster/muster/services
        service:
          list-mode: lax
          files: ["**/services/**", "!**/services/{leases,work,inbox,bridge,mesh,muster}/**", "!$test"]
          allow:
            - github.com/muster/muster/services/internal
          deny:
            - pkg: github.com/muster/muster/services
        leases:
          list-mode: lax
          files: ["**/services/leases/**", "!$test"]
          allow:
            - github.com/muster/muster/services/internal
            - github.com/muster/muster/services/leases
          deny:
            - pkg: github.com/muster/muster/services
        work:
          list-mode: lax
          files: ["**/services/work/**", "!$test"]
          allow:
            - github.com/muster/muster/services/internal
            - github.com/muster/muster/services/work
          deny:
            - pkg: github.com/muster/muster/services
        inbox:
          list-mode: lax
          files: ["**/services/inbox/**", "!$test"]
          allow:
            - github.com/muster/muster/services/internal
            - github.com/muster/muster/services/inbox
          deny:
            - pkg: github.com/muster/muster/services
        bridge:
          list-mode: lax
          files: ["**/services/bridge/**", "!$test"]
          allow:
            - github.com/muster/muster/services/internal
            - github.com/muster/muster/services/bridge
          deny:
            - pkg: github.com/muster/muster/services
        mesh:
          list-mode: lax
          files: ["**/services/mesh/**", "!$test"]
          deny:
            - pkg: github.com/muster/muster/services/muster
        below-the-commands:
          list-mode: lax
          files: ["**/services/muster/internal/**", "!**/internal/{cli,generate}/**", "!$test"]
          deny:
            - pkg: github.com/muster/muster/services/muster/internal/cli
    lll:
      line-length: 120
      tab-width: 4
    gocyclo:
      min-complexity: 25
    nolintlint:
      require-explanation: true
      require-specific: true
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/muster/muster
