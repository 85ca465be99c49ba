export { alertsOf } from './alerts.js';
export { budgetRefusal, budgetsOf } from './budgets.js';
