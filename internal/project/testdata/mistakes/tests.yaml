{kind: event, name: Payment}
---
{kind: strategy, name: Large, from: Payment}
---
kind: test
name: mistakes
start: 03/04/2026
steps:
  - {send: Paymnt, status: accept}
  - {send: Payment, data: [3]}
  - {rows: Payment, data: {}}
  - {advance: -1s}
  - {restart: false}
  - {send: Payment, advance: 1s}
  - expect: {Large: []}
  - advance: 1s
    expect: {Larg: [], Payment: [], Large: {A: 1}}
    counts: {Large: {nokey: 1, late: some}, Small: {}}
    calls: {Large: []}
  - apply: {kind: strategy, name: Large, from: Large, stps: []}
  - apply: {kind: test, name: inner, steps: [{restart: true}]}
