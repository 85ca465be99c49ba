import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { createBrowserRouter } from 'react-router';
import { RouterProvider } from 'react-router/dom';
import { cache } from './api/cache.js';
import './styles/index.css';
import { ROUTES } from './shell/routes.js';

const router = createBrowserRouter(ROUTES, { basename: import.meta.env.BASE_URL });

createRoot(document.getElementById('root') as HTMLElement).render(
  <QueryClientProvider client={cache}>
    <RouterProvider router={router} />
  </QueryClientProvider>,
);
