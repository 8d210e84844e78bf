$schema: https://json-schema.org/draft/2020-12/schema
description: The config after it is merged with the default. docs/configuration.md explains each key.
type: object
additionalProperties: false
properties:
  name: &name {type: string, pattern: '^\w[\w-]*$', maxLength: 80}
  horizon: &horizon {type: integer, minimum: 2}
  seeds: {type: integer, minimum: 2, maximum: 100000}
  seeds_per_job: &count {type: integer, minimum: 1}
  delta: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
  memory_limit_gb: &positive {type: number, exclusiveMinimum: 0}
  datasets:
    type: array
    minItems: 1
    items:
      type: object
      additionalProperties: false
      required: [name, kind]
      properties: # which of these a kind takes is read from its make()
        name: *name
        kind: &text {type: string, minLength: 1}
        horizon: *horizon
        kernel:
          type: object
          required: [kind]
          properties: {kind: *text}
          additionalProperties: {type: number}
        arms: {type: integer, minimum: 2}
        dimension: *count
        subspace: *count
        fresh: &flag {type: boolean}
        step: *flag
        feeds: {type: integer, minimum: 30}
        folder: *text
        manifest: *text
        reader: *text
        path: *text
        label: *text
        id: *text
        reward: *text
        propensity: *text
        items: *text
        items_id: *text
        offered: {type: integer, minimum: 2, maximum: 4000}
        ignore: {type: array, items: *text}
        sheet: *text
        decimal: {enum: ['.', ',']}
  policies:
    type: array
    minItems: 1
    items:
      type: object
      additionalProperties: false
      required: [name, kind]
      properties:
        name: *name
        kind: *text
        tuned: *flag
        gamma: *positive
        eta: &eta {type: number, minimum: 0}
  tuning:
    type: object
    additionalProperties: false
    properties:
      seeds: *count
      gamma: &gammas {type: array, minItems: 1, uniqueItems: true, items: *positive}
      eta: &etas {type: array, minItems: 1, uniqueItems: true, items: *eta}
  sensitivity:
    type: object
    additionalProperties: false
    properties:
      datasets: &names {type: array, uniqueItems: true, items: *name}
      gamma: *gammas
      eta: *etas
  bound_horizons: {type: array, minItems: 1, uniqueItems: true, items: *horizon}
  claims: *names
  claim_effort: *positive
  notebooks: *names
  benchmark_scale: {type: number, exclusiveMinimum: 0, maximum: 1}
  newsfeeds_dir: *text
  newsfeeds_readers: *names
  newsfeeds_url: *text
  newsfeeds_manifest: *text
