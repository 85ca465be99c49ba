import type { Adapter, AdapterPayload } from 'oidc-provider';

/** What one issuer remembers, in a form that outlives a change of its keys. */
export class IssuerStore {
  private readonly records = new Map<string, AdapterPayload>();

  adapterFor(kind: string): Adapter {
    const { records } = this;
    const first = (test: (record: AdapterPayload) => boolean) =>
      Promise.resolve([...records.values()].find((record) => record.kind === kind && test(record)));
    return {
      upsert: (id, record) => Promise.resolve(void records.set(`${kind} ${id}`, record)),
      find: (id) => Promise.resolve(records.get(`${kind} ${id}`)),
      findByUid: (uid) => first((record) => record.uid === uid),
      findByUserCode: (code) => first((record) => record.userCode === code),
      consume: (id) =>
        Promise.resolve(
          void Object.assign(records.get(`${kind} ${id}`) ?? {}, { consumed: Date.now() / 1000 }),
        ),
      destroy: (id) => Promise.resolve(void records.delete(`${kind} ${id}`)),
      revokeByGrantId: (grantId) => {
        this.forget((record) => record.grantId === grantId);
        return Promise.resolve();
      },
    };
  }

  forget(test: (record: AdapterPayload) => boolean): void {
    for (const [key, record] of this.records) if (test(record)) this.records.delete(key);
  }
}
