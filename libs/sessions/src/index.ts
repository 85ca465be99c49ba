export { BrowserCookies, browserOriginOf } from './browser.js';
export { IssuerSignIn, SIGN_IN_MS } from './issuer-sign-in.js';
export { type LinkTerms, type Opened, type Session, type SessionKeys, Sessions } from './sessions.js';
