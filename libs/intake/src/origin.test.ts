import { originCheck } from './index.js';

const PUBLIC = { listensOn: '0.0.0.0' };

it.each([
  [{ listensOn: '::1' }, { host: '[::1]:8080', origin: 'http://127.0.0.1:3000' }, undefined],
  [{ listensOn: '127.0.0.1' }, {}, /Host/],
  [{ listensOn: '127.0.0.1' }, { host: '127.0.0.1.example' }, /Host/],
  [PUBLIC, { host: 'any.example' }, undefined],
  [PUBLIC, { host: 'any.example', origin: 'https://any.example' }, /Origin/],
  [PUBLIC, { host: 'localhost', origin: 'http://localhost' }, /Origin/],
  [{ ...PUBLIC, hosts: ['a.example'] }, { host: 'A.example:8080' }, undefined],
  [{ ...PUBLIC, hosts: ['a.example'] }, { host: 'localhost' }, /Host/],
  [{ ...PUBLIC, hosts: ['a.example:8443'] }, { host: 'a.example:8443' }, undefined],
  [{ ...PUBLIC, hosts: ['a.example:8443'] }, { host: 'a.example:8080' }, /Host/],
  [{ ...PUBLIC, origins: ['https://a.example/'] }, { origin: 'https://a.example' }, undefined],
  [{ ...PUBLIC, origins: ['https://a.example'] }, { origin: 'https://a.example:8443' }, /Origin/],
])('with %j, judges %j', (settings, headers, cause) => {
  const check = () => originCheck(settings)(headers);
  if (cause) expect(check).toThrow(cause);
  else expect(check).not.toThrow();
});
