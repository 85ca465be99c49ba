export { AddressRefused, connectorFor, isPublicAddress, type Resolver } from './guard.js';
