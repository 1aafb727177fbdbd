openapi: 3.0.3
info:
  title: Assent
  version: "1"
  description: >-
    Holds an action until named people approve it in a messenger. Only the outcome `confirmed`
    allows the action. Replies may gain fields; times are RFC 3339 in UTC.
security:
  - token: []
paths:
  /connect/token:
    post:
      operationId: token
      summary: Get an access token, or exchange a confirmed transaction for an id_token
      security: [{secret: []}, {}]
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              required: [grant_type]
              properties:
                grant_type:
                  type: string
                  enum: [client_credentials, "urn:veriqa:params:oauth:grant-type:confirmation"]
                client_id: {type: string, nullable: true, description: In place of Basic authentication.}
                client_secret: {type: string, nullable: true}
                transaction_id: {type: string, nullable: true, description: For the confirmation grant.}
                scope: {type: string, nullable: true, description: For the confirmation grant., example: openid channel}
      responses:
        "200":
          description: The tokens.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Tokens"}
        "400": {$ref: "#/components/responses/OAuthError"}
        "401": {$ref: "#/components/responses/OAuthError"}
        "413": {$ref: "#/components/responses/OAuthError"}
        "500": {$ref: "#/components/responses/OAuthError"}
        "503": {$ref: "#/components/responses/OAuthError"}
  /api/transaction/confirmation:
    post:
      operationId: create
      summary: Ask for an action to be approved
      parameters:
        - name: Idempotency-Key
          in: header
          description: The same as `idempotency_key`. If both are given they must be equal.
          schema: {type: string, maxLength: 128}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Request"}
      responses:
        "201":
          description: The new transaction, or the one that has this idempotency key.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Confirmation"}
        "400": {$ref: "#/components/responses/Problem"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "413": {$ref: "#/components/responses/Problem"}
        "422": {$ref: "#/components/responses/Problem"}
        "429": {$ref: "#/components/responses/TryLater"}
        "500": {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/TryLater"}
  /api/transaction/{id}/result:
    parameters: [{$ref: "#/components/parameters/ID"}]
    get:
      operationId: result
      summary: Read a transaction, or wait for it
      parameters:
        - name: wait
          in: query
          description: Hold the reply for up to this many seconds (60 at most), until the outcome is final.
          schema: {type: integer, minimum: 0}
        - name: after
          in: query
          description: With `wait`, also reply as soon as the revision is greater than this.
          schema: {type: integer, minimum: 0}
      responses:
        "200": {$ref: "#/components/responses/Result"}
        "400": {$ref: "#/components/responses/Problem"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/Problem"}
        "500": {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/TryLater"}
  /api/transaction/{id}/cancel:
    parameters: [{$ref: "#/components/parameters/ID"}]
    post:
      operationId: cancel
      summary: End a pending transaction as failed; one that has ended stays as it is
      responses:
        "200": {$ref: "#/components/responses/Result"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/Problem"}
        "500": {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/TryLater"}
  /api/transaction/{id}/consume:
    parameters: [{$ref: "#/components/parameters/ID"}]
    post:
      operationId: consume
      summary: Spend a confirmed transaction, once, on the action that was approved
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Use"}
      responses:
        "200":
          description: The action may run. The same key gets this reply again for 60 seconds.
          content:
            application/json:
              schema:
                type: object
                required: [consumed]
                properties:
                  consumed: {type: boolean, enum: [true]}
        "400": {$ref: "#/components/responses/Problem"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/Problem"}
        "409": {$ref: "#/components/responses/Problem"}
        "413": {$ref: "#/components/responses/Problem"}
        "500": {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/TryLater"}
  /api/transaction/{id}/qr.png:
    parameters: [{$ref: "#/components/parameters/ID"}]
    get:
      operationId: qr
      summary: The QR code of the current step's link
      responses:
        "200":
          description: 8-bit RGB, black on white, 4 pixels a module.
          content:
            image/png: {}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/Problem"}
        "409": {$ref: "#/components/responses/Problem"}
        "500": {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/TryLater"}
  /api/login:
    post:
      operationId: startLogin
      summary: Start a machine's login, after RFC 8628
      security: []
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              required: [machine]
              properties:
                machine: {type: string, minLength: 1, maxLength: 64, description: Shown on the card.}
                client_id: {type: string, description: An earlier login that the new one is to end.}
                client_secret: {type: string}
      responses:
        "200":
          description: Show the link and the user code, then poll.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/LoginAttempt"}
        default: {$ref: "#/components/responses/LoginError"}
  /api/login/poll:
    post:
      operationId: pollLogin
      summary: Collect the credential of a confirmed login, once
      security: []
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              required: [device_code]
              properties:
                device_code: {type: string}
      responses:
        "200":
          description: The credential. It cannot be read again.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Login"}
        default: {$ref: "#/components/responses/LoginError"}
  /api/gate/rules:
    get:
      operationId: gateRules
      summary: What this client's gate is to guard
      parameters: [{name: If-None-Match, in: header, schema: {type: string}}]
      responses:
        "200":
          description: The policy's gate section, and the slots of the client's actions.
          headers:
            ETag: {required: true, schema: {type: string}}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/GateRules"}
        "304": {description: The rules still have that ETag.}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "500": {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/TryLater"}
  /api/gate/status:
    get:
      operationId: gateStatus
      summary: What the host knows of this client
      responses:
        "200":
          description: The client and its owner.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/GateStatus"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "500": {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/TryLater"}
  /api/gate/spend:
    get:
      operationId: gateSpend
      summary: What people have approved for one conversation with an agent
      parameters: [{name: conversation, in: query, required: true, schema: {type: string, pattern: "^[A-Za-z0-9-]{1,64}$"}}]
      responses:
        "200":
          description: The sum over this client's consumed transactions for the budget's action, whose binding starts with `spend:CONVERSATION:`.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Spend"}
        "400": {$ref: "#/components/responses/Problem"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "500": {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/TryLater"}
    post:
      operationId: reportSpend
      summary: Report what conversations have spent unasked in a day
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/SpendReport"}
      responses:
        "200":
          description: The day's totals for the client's owner, over all their clients; or for the client, if it has no owner.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/DaySpend"}
        "400": {$ref: "#/components/responses/Problem"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "413": {$ref: "#/components/responses/Problem"}
        "500": {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/TryLater"}
  /.well-known/openid-configuration:
    get:
      operationId: discovery
      summary: OpenID Connect discovery
      security: []
      responses:
        "200":
          description: The issuer and its endpoints.
          content:
            application/json:
              schema:
                type: object
                required: [issuer, token_endpoint, jwks_uri]
                properties:
                  issuer: {type: string}
                  token_endpoint: {type: string}
                  jwks_uri: {type: string}
                additionalProperties: {type: array, items: {type: string}}
        "503": {$ref: "#/components/responses/TryLater"}
  /.well-known/jwks:
    get:
      operationId: keys
      summary: The public keys that verify tokens and receipts
      security: []
      responses:
        "200":
          description: A JSON Web Key Set.
          content:
            application/json:
              schema:
                type: object
                required: [keys]
                properties:
                  keys:
                    type: array
                    items:
                      type: object
                      required: [kty, crv, kid, x]
                      properties:
                        kty: {type: string, enum: [OKP]}
                        crv: {type: string, enum: [Ed25519]}
                        alg: {type: string, enum: [EdDSA]}
                        use: {type: string, enum: [sig]}
                        kid: {type: string}
                        x: {type: string}
        "503": {$ref: "#/components/responses/TryLater"}
  /api/audit/checkpoint:
    get:
      operationId: checkpoint
      summary: The audit log's newest signed checkpoint
      security: []
      responses:
        "200":
          description: A signed note in the format of C2SP's tlog-checkpoint, for `assent audit verify --checkpoint`.
          content:
            text/plain:
              schema: {type: string}
        "503": {$ref: "#/components/responses/TryLater"}
  /api/audit/consistency:
    get:
      operationId: consistency
      summary: Proof that the audit log extends an earlier checkpoint
      parameters:
        - {name: size, in: query, description: The earlier checkpoint's number of entries., schema: {type: integer, minimum: 0, default: 0}}
        - {name: since, in: query, description: Leave out a restore from this time or before., schema: {type: string, format: date-time}}
      responses:
        "200":
          description: The newest checkpoint and its proofs, for the caller to verify.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Consistency"}
        "400": {$ref: "#/components/responses/Problem"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "500": {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/TryLater"}
  /health/live:
    get:
      operationId: live
      summary: Whether the process answers
      security: []
      responses:
        "200": {$ref: "#/components/responses/Health"}
  /health/ready:
    get:
      operationId: ready
      summary: Whether Postgres answers
      security: []
      responses:
        "200": {$ref: "#/components/responses/Health"}
        "503": {$ref: "#/components/responses/TryLater"}
  /health/channels:
    get:
      operationId: channels
      summary: Whether every channel still hears its messenger
      security: []
      responses:
        "200": {$ref: "#/components/responses/Health"}
        "503":
          description: There is no channel, one has stopped hearing, or Postgres is away.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Health"}
            application/problem+json:
              schema: {$ref: "#/components/schemas/Problem"}
  /health/policy:
    get:
      operationId: policy
      summary: Whether the newest policy file is in force
      security: []
      responses:
        "200": {$ref: "#/components/responses/Health"}
        "503":
          description: The file was refused and an older policy is in force, or Postgres is away.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Health"}
            application/problem+json:
              schema: {$ref: "#/components/schemas/Problem"}
  /openapi.yaml:
    get:
      operationId: openapi
      summary: This document
      security: []
      responses:
        "200":
          description: OpenAPI 3.0.
          content:
            application/yaml: {}
components:
  securitySchemes:
    secret: {type: http, scheme: basic, description: "The client's id and secret, each form-encoded."}
    token:
      type: oauth2
      flows:
        clientCredentials: {tokenUrl: /connect/token, scopes: {}}
  parameters:
    ID: {name: id, in: path, required: true, schema: {type: string}}
  responses:
    Result:
      description: The transaction.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Result"}
    Health:
      description: All is well.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Health"}
    Problem:
      description: The call failed.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Unauthorized:
      description: The token is missing, expired or revoked.
      headers:
        WWW-Authenticate: {required: true, schema: {type: string}}
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    TryLater:
      description: The same call may succeed later.
      headers:
        Retry-After: {required: true, description: Whole seconds., schema: {type: integer, minimum: 1}}
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    LoginError:
      description: The call failed, or the login is still open. A 429 or 503 has Retry-After.
      content:
        application/json:
          schema:
            type: object
            required: [error, error_description]
            properties:
              error:
                type: string
                enum: [authorization_pending, access_denied, expired_token, invalid_request, login_disabled,
                  request_too_large, rate_limited, channel_display_failed, store_unavailable, host_busy, internal_error]
              error_description: {type: string}
    OAuthError:
      description: The call failed.
      content:
        application/json:
          schema:
            type: object
            required: [error, error_description]
            properties:
              error:
                type: string
                enum: [invalid_request, invalid_client, invalid_grant, invalid_scope, unsupported_grant_type,
                  request_too_large, store_unavailable, host_busy, internal_error]
              error_description: {type: string, minLength: 1}
  schemas:
    Tokens:
      type: object
      required: [access_token, token_type, expires_in]
      properties:
        access_token: {type: string, description: That of the confirmation grant opens nothing.}
        token_type: {type: string, enum: [Bearer]}
        expires_in: {type: integer}
        id_token: {type: string, description: Names the last approver.}
        scope: {type: string}
    Slots:
      type: object
      nullable: true
      description: Values by slot name, 64 KiB in all, or 512 KiB with a gate's findings. Numbers and booleans are read exactly as written.
      additionalProperties:
        nullable: true
        anyOf: [{type: string, nullable: true}, {type: number}, {type: boolean}]
    Request:
      type: object
      description: Unknown fields are ignored, and null is the same as absent.
      required: [action_type]
      properties:
        action_type: {type: string, description: "One of the client's actions, in any letter case."}
        slot_values: {$ref: "#/components/schemas/Slots"}
        ttl_seconds: {type: integer, nullable: true, description: "Clamped to between 60 and the action's max_ttl."}
        idempotency_key: {type: string, nullable: true, maxLength: 128}
        binding: {type: string, nullable: true, maxLength: 128, description: "Stands for the exact action, such as its hash."}
        requester: {type: string, nullable: true, description: "A person, or git:NAME for the person who has NAME under git in the policy; only from a client with names_requester."}
        accept_changes: {type: boolean, nullable: true, description: "Lets an approver lower a slot that has adjust: lower. The caller must then read the result's changes."}
        expected_identities:
          type: object
          nullable: true
          description: Narrows the first step to one account. Keys come from the client's identity_types.
          additionalProperties: {type: string}
        allowed_channel_types: {type: array, nullable: true, items: {type: string}}
        requested_channel_type: {type: string, nullable: true}
        locale: {type: string, nullable: true, example: en-GB}
        time_zone: {type: string, nullable: true, example: Europe/Berlin}
        correlation_id: {type: string, nullable: true, description: Up to 256 bytes. Logged and never shown.}
        client_context: {type: string, nullable: true, description: Up to 4096 bytes. Logged and never shown.}
        include_channel_entries: {type: boolean, nullable: true}
        qr: {type: boolean, nullable: true, description: False leaves the pictures out.}
    Confirmation:
      type: object
      required: [transaction_id, expires_at, response_valid_until, channel_entry, question]
      properties:
        transaction_id: {type: string, pattern: "^[0-9a-zA-Z]{43}$"}
        expires_at: {$ref: "#/components/schemas/Time"}
        response_valid_until: {$ref: "#/components/schemas/Time"}
        channel_entry: {$ref: "#/components/schemas/ChannelEntry"}
        channel_entries: {type: array, items: {$ref: "#/components/schemas/ChannelEntry"}}
        question: {type: string}
    ChannelEntry:
      type: object
      required: [kind, channel_type, display_name, url, valid_until]
      properties:
        kind: {type: string, enum: [deep_link, page_url]}
        channel_type: {type: string, nullable: true}
        display_name: {type: string, nullable: true}
        url: {type: string}
        qr: {type: string, pattern: "^data:image/png;base64,"}
        valid_until: {$ref: "#/components/schemas/Time"}
    Result:
      type: object
      required: [outcome, matched_type, reason, note, revision, audit]
      properties:
        outcome: {type: string, enum: [pending, confirmed, declined, expired, failed]}
        matched_type: {type: string, nullable: true, description: The expected_identities key that the confirming account matched.}
        reason:
          type: string
          nullable: true
          enum: [null, denied, wrong_account, unanswered, undelivered, cancelled, no_approver, restored, keys_revoked, tampered]
        note: {type: string, nullable: true, description: What the approver wrote with a denial.}
        step: {$ref: "#/components/schemas/Step"}
        receipt: {type: string, description: "Once confirmed, a signed JWT of what was approved and by whom."}
        changes:
          type: object
          description: Once confirmed, the values that an approver lowered, by slot. Only the approved value can be consumed.
          additionalProperties: {$ref: "#/components/schemas/Change"}
        by_policy: {type: boolean, description: "True if no step applied, and the policy confirmed it with nobody asked."}
        break_glass: {$ref: "#/components/schemas/BreakGlass"}
        redacted: {type: boolean, description: "True once its question, values and notes have been erased, and with them its receipt."}
        unusable: {type: boolean, description: "True once a confirmation has been consumed, or has outlived use_within."}
        revision: {type: integer, description: Grows with each change.}
        audit: {type: array, description: Oldest first., items: {$ref: "#/components/schemas/Entry"}}
    Change:
      type: object
      required: [asked, approved]
      properties:
        asked: {type: string}
        approved: {type: string}
    BreakGlass:
      type: object
      description: Present if someone confirmed the transaction in an emergency, without the approvals that it needed.
      required: [person, account, reason, time, skipped_steps]
      properties:
        person: {type: string}
        account: {type: string}
        reason: {type: string}
        time: {$ref: "#/components/schemas/Time"}
        skipped_steps: {type: array, items: {type: string}}
    Step:
      type: object
      description: Present while the transaction is pending.
      required: [index, count, name, waiting_for, pushed, url]
      properties:
        index: {type: integer, minimum: 1}
        count: {type: integer, minimum: 1}
        name: {type: string}
        waiting_for: {type: array, items: {type: string}, description: Empty if anyone with the link may answer.}
        pushed: {type: boolean, description: "A card is on its way to someone, or has arrived."}
        unreachable:
          type: array
          items:
            type: object
            required: [person, cause]
            properties:
              person: {type: string}
              cause: {type: string, enum: [no_account, blocked, rejected, away]}
              until: {$ref: "#/components/schemas/Time"}
        url: {type: string}
    Entry:
      type: object
      required: [time, event, actor]
      properties:
        time: {$ref: "#/components/schemas/Time"}
        event: {type: string, example: approved}
        actor: {type: string, example: "person:developer"}
      additionalProperties: true
    Use:
      type: object
      required: [action_type, key]
      properties:
        action_type: {type: string}
        slot_values: {$ref: "#/components/schemas/Slots"}
        binding: {type: string, nullable: true}
        key: {type: string, description: Random. It tells a retry from a second use.}
    Health:
      type: object
      required: [status]
      properties:
        status: {type: string, enum: [ok, silent, no_channel, policy_refused]}
        since: {$ref: "#/components/schemas/Time"}
        channels:
          type: array
          items:
            type: object
            required: [name, status]
            properties:
              name: {type: string}
              status: {type: string, enum: [ok, silent]}
              last_heard: {$ref: "#/components/schemas/Time"}
    Problem:
      type: object
      required: [title, detail, status]
      properties:
        title:
          type: string
          enum: [request_malformed, action_type_missing, action_type_unknown, slot_undeclared,
            slot_required_missing, slot_value_invalid, slot_values_too_large, locale_invalid, time_zone_invalid,
            candidate_type_undeclared, candidate_value_invalid, channel_not_allowed, invalid_idempotency_key,
            idempotency_key_conflict, client_context_too_large, unauthorized, transaction_not_found,
            route_not_found, method_not_allowed, not_pending, not_confirmed, binding_mismatch, already_consumed,
            approval_stale, request_too_large, chain_unsatisfiable, rate_limited, internal_error,
            channel_display_failed, store_unavailable, host_busy]
        detail: {type: string, minLength: 1, description: Names the cause and says what to do.}
        status: {type: integer}
    LoginAttempt:
      type: object
      required: [device_code, user_code, verification_uri, expires_in, interval]
      properties:
        device_code: {type: string, description: Collects the credential. Show it to nobody.}
        user_code: {type: string, description: The card repeats it.}
        verification_uri: {type: string, description: Opens the card; nothing is typed there.}
        other_uris: {type: array, items: {type: string}, description: The same link in the host's other messengers.}
        expires_in: {type: integer}
        interval: {type: integer}
        replaces: {type: string, description: The client that ends once this login is collected.}
    Login:
      type: object
      required: [client_id, client_secret, person]
      properties:
        client_id: {type: string}
        client_secret: {type: string}
        person: {type: string}
        replaced: {type: string, description: The client that this login ended.}
    GateRules:
      type: object
      required: [rules, actions]
      properties:
        rules: {type: array, items: {$ref: "#/components/schemas/Rule"}}
        guarded_remotes:
          type: array
          items:
            type: object
            required: [url]
            properties:
              url: {type: string}
              refs: {type: array, items: {type: string}}
        budget: {$ref: "#/components/schemas/Budget"}
        actions:
          type: object
          description: Slots by action, then by name.
          additionalProperties: {type: object, additionalProperties: {$ref: "#/components/schemas/Slot"}}
        packs:
          type: object
          description: The action that each pack asks for. A pack that is left out is off.
          additionalProperties: {type: string}
        conditions:
          type: object
          description: For each action that takes findings, the tests of each step that has any.
          additionalProperties:
            type: array
            items: {type: array, items: {$ref: "#/components/schemas/Condition"}}
    Condition:
      type: object
      description: With neither in nor matches, it tests a number's range.
      required: [slot]
      properties:
        slot: {type: string}
        in: {type: array, items: {type: string}}
        matches: {type: array, items: {type: string}}
        default: {type: string}
        known: {type: array, items: {type: string}, description: A value that is not among these passes the test.}
    Rule:
      type: object
      required: [id]
      properties:
        id: {type: string}
        detect: {type: string}
        command: {type: array, items: {type: string}}
        match: {type: array, items: {type: string}}
        mcp: {type: array, items: {type: string}}
        valued: {type: array, items: {type: string}}
        switches: {type: array, items: {type: string}}
        unless: {type: array, items: {type: string}}
        style: {type: string}
        where: {type: string}
        stdin: {type: string}
        sql: {type: string}
        input: {type: object, additionalProperties: {type: string}}
        consequence: {type: object, description: By language., additionalProperties: {type: string}}
        slash_command: {type: array, items: {type: string}}
        tool: {type: string}
        path: {type: string}
        except_paths: {type: array, items: {type: string}}
        ask: {type: string}
        slots: {type: object, additionalProperties: {type: string}}
        deny: {type: string}
        allow: {type: boolean}
    Slot:
      type: object
      required: [type]
      properties:
        type: {type: string}
        required: {type: boolean}
        max_length: {type: integer}
        values: {type: array, items: {type: string}}
    Budget:
      type: object
      description: Amounts are decimals in USD; prices are for a million tokens.
      required: [usd, top_up, ask, prices]
      properties:
        usd: {type: string, description: For one conversation.}
        daily_usd: {type: string, description: For all of a person's conversations in one UTC day.}
        top_up: {type: string}
        ask: {type: string}
        prices:
          type: array
          items:
            type: object
            required: [model, input, output, cache_write, cache_read]
            description: May also have cache_write_1h, fast_factor, long_prompt_tokens, long_prompt_factor and long_prompt_output_factor. The first whose model pattern matches applies.
            additionalProperties: {type: string}
    GateStatus:
      type: object
      required: [client, channels, runs_as]
      properties:
        client: {type: string}
        person: {type: string}
        channels: {type: array, items: {type: string}, description: The usable channels where the person has an account.}
        runs_as: {type: string, description: A hash of the host's machine name and user id.}
    Consistency:
      type: object
      required: [checkpoint, key, time]
      properties:
        checkpoint: {type: string, description: The newest signed note.}
        key: {type: string, description: The line that `assent audit key` prints.}
        proof:
          type: array
          items: {type: string, format: byte}
          description: RFC 6962's consistency proof. It is left out unless `size` is above 0 and below the checkpoint's.
        restore: {$ref: "#/components/schemas/ProvenEntry"}
        time: {$ref: "#/components/schemas/Time"}
    ProvenEntry:
      type: object
      description: The last `restored` entry after `since`.
      required: [text, position]
      properties:
        text: {type: string, description: Exactly what was hashed.}
        position: {type: integer, description: From 0.}
        proof: {type: array, items: {type: string, format: byte}, description: RFC 6962's inclusion proof.}
    Spend:
      type: object
      required: [approved_usd]
      properties:
        approved_usd: {type: string, description: "The sum of the slot cost_usd, as a decimal."}
    SpendReport:
      type: object
      required: [day]
      properties:
        day: {type: string, format: date, description: In UTC.}
        unasked_usd:
          type: object
          maxProperties: 1000
          description: For each conversation, a decimal that replaces any earlier one.
          additionalProperties: {type: string}
    DaySpend:
      type: object
      required: [unasked_usd, approved_usd]
      properties:
        unasked_usd: {type: string, description: The sum of what has been reported.}
        approved_usd: {type: string, description: "The sum of cost_usd over consumed transactions for the budget's action, whose binding starts with `spend:day-DAY:`."}
    Time: {type: string, format: date-time, pattern: "Z$"}
