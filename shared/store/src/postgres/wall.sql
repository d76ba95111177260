DO $$
DECLARE
    service CONSTANT name := 'anamnesis_service';
    -- Each subquery is evaluated once for a statement, not once for a row.
    own CONSTANT text := $own$ = (SELECT decode(current_setting('anamnesis.tenant', true), 'hex'))
        OR (SELECT current_setting('anamnesis.every_tenant', true) = 'on')$own$;
    has_service boolean;
    t record;
BEGIN
    BEGIN
        IF to_regrole(service) IS NULL THEN
            EXECUTE format('CREATE ROLE %I NOLOGIN', service);
            EXECUTE format('GRANT %I TO CURRENT_USER', service);
        ELSIF NOT pg_has_role(service, 'MEMBER') THEN
            EXECUTE format('GRANT %I TO CURRENT_USER', service);
        END IF;
    -- The login may not manage roles, or another database of this server has just made it.
    EXCEPTION WHEN insufficient_privilege OR duplicate_object OR unique_violation THEN NULL;
    END;
    has_service := EXISTS (SELECT FROM pg_roles WHERE rolname = service AND pg_has_role(oid, 'MEMBER'));

    IF has_service AND NOT has_schema_privilege(service, current_schema(), 'USAGE') THEN
        EXECUTE format('GRANT USAGE ON SCHEMA %I TO %I', current_schema(), service);
    END IF;
    IF has_service AND NOT has_table_privilege(service, '__diesel_schema_migrations', 'SELECT') THEN
        EXECUTE format('GRANT SELECT ON __diesel_schema_migrations TO %I', service);
    END IF;

    FOR t IN
        SELECT oid, relname, relforcerowsecurity AND relrowsecurity AS is_walled,
            EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attname = 'tenant') AS has_tenant
        FROM pg_class c WHERE oid = ANY (ARRAY[:tables]::regclass[])
    LOOP
        IF has_service AND NOT has_table_privilege(service, t.oid, 'SELECT') THEN
            EXECUTE format('GRANT SELECT, INSERT, UPDATE, DELETE ON %I TO %I', t.relname, service);
        END IF;
        CONTINUE WHEN t.is_walled OR NOT (t.has_tenant OR t.relname = 'tenants');
        EXECUTE format('ALTER TABLE %I ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', t.relname);
        CONTINUE WHEN EXISTS (SELECT FROM pg_policy WHERE polrelid = t.oid);
        IF t.has_tenant THEN
            EXECUTE format('CREATE POLICY own_rows ON %I USING (tenant %s)', t.relname, own);
        ELSE
            -- A tenant is looked up by name before its id is known.
            EXECUTE format('CREATE POLICY own_rows ON tenants USING (id %s)', own);
            CREATE POLICY finding ON tenants FOR SELECT USING (true);
            CREATE POLICY founding ON tenants FOR INSERT WITH CHECK (true);
        END IF;
    END LOOP;
END $$
